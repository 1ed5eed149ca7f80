openapi: 3.0.3
info:
  title: perfbot
  version: "1"
  description: >
    All that the pages show, as JSON. Reading needs no token, but without it the
    text that children wrote is replaced by "the reason needs the token".
    Every time that was measured is in nanoseconds, and a change is a fraction: 0.05 is +5%.
security: [{}, {token: []}]

paths:
  /api/runs:
    post:
      summary: Queue a run
      description: With no ref, a night of the suite or of every suite. With a ref, a comparison with the tracked head. Equal requests merge while they are queued.
      security: [{token: []}]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                suite: {type: string, description: Needed with a ref unless only one suite is configured.}
                ref: {type: string, description: "A branch or tag of the suite's repository, or a commit on one."}
      responses:
        "202":
          description: The last run that was queued, and all of them.
          headers:
            Location: {required: true, schema: {type: string}, description: Where to read that run.}
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Run"
                  - {type: object, required: [runs], properties: {runs: {type: array, items: {$ref: "#/components/schemas/Run"}}}}
        default: {$ref: "#/components/responses/Error"}
    get:
      summary: List runs, newest first
      parameters:
        - $ref: "#/components/parameters/suite"
        - {name: kind, in: query, schema: {$ref: "#/components/schemas/RunKind"}}
        - {name: state, in: query, schema: {$ref: "#/components/schemas/RunState"}}
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/per_page"
      responses:
        "200":
          description: A page of runs.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/List"
                  - {type: object, properties: {items: {type: array, items: {$ref: "#/components/schemas/Run"}}}}
        default: {$ref: "#/components/responses/Error"}

  /api/runs/{id}:
    get:
      summary: Read a run and what it found
      parameters:
        - $ref: "#/components/parameters/id"
        - {name: verdict, in: query, schema: {$ref: "#/components/schemas/Verdict"}}
        - $ref: "#/components/parameters/q"
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/per_page"
      responses:
        "200":
          description: The run, with a page of its comparisons, worst first. It has a report once it has ended.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Run"
                  - type: object
                    required: [comparisons]
                    properties:
                      report: {$ref: "#/components/schemas/Report"}
                      comparisons: {$ref: "#/components/schemas/Comparisons"}
                      findings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
        default: {$ref: "#/components/responses/Error"}

  /api/runs/{id}/cancel:
    post:
      summary: Cancel a run
      description: A run that ended otherwise is answered with 409.
      security: [{token: []}]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses:
        "200":
          description: The run is cancelled.
          content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
        "202":
          description: The run has been asked to stop.
          content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
        default: {$ref: "#/components/responses/Error"}

  /api/runs/{id}/log:
    get:
      summary: Read the last 128 KiB of a run's log
      security: [{token: []}]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses:
        "200":
          description: The text is empty if there was no output, or retention has dropped it.
          content:
            application/json:
              schema:
                type: object
                required: [text, omitted]
                properties:
                  text: {type: string}
                  omitted: {type: integer, description: The bytes before the text.}
        default: {$ref: "#/components/responses/Error"}

  /api/status:
    get:
      summary: Did anything get slower last night?
      responses:
        "200":
          description: The status is the worst among the configured suites.
          content:
            application/json:
              schema:
                type: object
                required: [status, version, health, suites, unfinished]
                properties:
                  status: {$ref: "#/components/schemas/Status"}
                  version: {type: string}
                  health: {$ref: "#/components/schemas/Health"}
                  suites: {type: array, items: {$ref: "#/components/schemas/Suite"}}
                  unfinished: {type: array, items: {$ref: "#/components/schemas/Run"}}
        default: {$ref: "#/components/responses/Error"}

  /api/series:
    get:
      summary: Search series by suite, name, unit and hardware
      parameters:
        - $ref: "#/components/parameters/suite"
        - $ref: "#/components/parameters/q"
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/per_page"
      responses:
        "200":
          description: A page of series.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/List"
                  - type: object
                    properties:
                      items:
                        type: array
                        items:
                          allOf:
                            - $ref: "#/components/schemas/Series"
                            - type: object
                              required: [trend]
                              properties:
                                latest: {$ref: "#/components/schemas/Point"}
                                trend: {type: array, items: {type: number}, description: "The last 40 values, oldest first."}
        default: {$ref: "#/components/responses/Error"}

  /api/series/{id}:
    get:
      summary: Read a stretch of a series' history
      parameters:
        - $ref: "#/components/parameters/id"
        - {name: from, in: query, description: The run of the first point., schema: {type: integer, minimum: 1}}
        - {name: to, in: query, description: The run of the last point., schema: {type: integer, minimum: 1}}
        - {name: last, in: query, description: Keep only this many of the latest of them., schema: {type: integer, minimum: 1, maximum: 20000, default: 2000}}
      responses:
        "200":
          description: The points, oldest first.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Series"
                  - type: object
                    required: [points, total, marks, related]
                    properties:
                      points: {type: array, items: {$ref: "#/components/schemas/Point"}}
                      total: {type: integer, description: The points of the whole history.}
                      older: {type: string, description: The address of the points before these.}
                      marks:
                        type: array
                        items:
                          type: object
                          properties:
                            index: {type: integer, description: That of the first point after the change.}
                            finding: {$ref: "#/components/schemas/Finding"}
                      related: {type: array, items: {$ref: "#/components/schemas/Series"}, description: "The twin, and the benchmark's other series."}
        default: {$ref: "#/components/responses/Error"}

  /api/bindings:
    get:
      summary: Line up the bindings, from each suite's latest night
      parameters:
        - $ref: "#/components/parameters/q"
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/per_page"
      responses:
        "200":
          description: A page of operations.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/List"
                  - {type: object, properties: {items: {type: array, items: {$ref: "#/components/schemas/Operation"}}}}
        default: {$ref: "#/components/responses/Error"}

  /api/findings:
    get:
      summary: List findings, newest first
      parameters:
        - $ref: "#/components/parameters/suite"
        - {name: kind, in: query, schema: {$ref: "#/components/schemas/FindingKind"}}
        - {name: state, in: query, schema: {$ref: "#/components/schemas/FindingState"}}
        - $ref: "#/components/parameters/q"
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/per_page"
      responses:
        "200":
          description: A page of findings.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/List"
                  - {type: object, properties: {items: {type: array, items: {$ref: "#/components/schemas/Finding"}}}}
        default: {$ref: "#/components/responses/Error"}

  /api/findings/{id}:
    get:
      summary: Read a finding with its evidence
      parameters:
        - $ref: "#/components/parameters/id"
        - {name: change, in: query, description: Which change to give the evidence for., schema: {type: integer, minimum: 1, default: 1}}
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/per_page"
      responses:
        "200":
          description: The finding, with a page of its changes, largest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/WholeFinding"}}}
        default: {$ref: "#/components/responses/Error"}

  /api/openapi.yaml:
    get:
      summary: This document
      responses:
        "200": {description: OpenAPI 3.0., content: {application/yaml: {}}}
        default: {$ref: "#/components/responses/Error"}

  /feed.atom:
    get:
      summary: The 100 confirmed findings that changed last
      responses:
        "200": {description: An Atom feed., content: {application/atom+xml: {}}}
        default: {$ref: "#/components/responses/Error"}

  /metrics:
    get:
      summary: Metrics for Prometheus
      responses:
        "200": {description: Every name starts with perfbot_., content: {text/plain: {}}}
        default: {$ref: "#/components/responses/Error"}

  /healthz:
    get:
      summary: Are the database, scheduler, worker and posting well?
      responses:
        "200":
          description: All are.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        "503":
          description: One is not.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}

components:
  securitySchemes:
    token: {type: http, scheme: bearer}

  parameters:
    id: {name: id, in: path, required: true, schema: {type: integer}}
    suite: {name: suite, in: query, schema: {type: string}}
    q: {name: q, in: query, description: "Up to 20 words, all of which must occur.", schema: {type: string}}
    page: {name: page, in: query, schema: {type: integer, minimum: 1, default: 1}}
    per_page: {name: per_page, in: query, schema: {type: integer, minimum: 1, maximum: 500, default: 50}}

  responses:
    Error:
      description: >
        400 a bad parameter, body, suite or ref; 401 no or a wrong token; 404; 409; 413 a body over 16 KiB;
        421 a foreign host name on loopback; 429 too many requests or a full queue; 500;
        502 the repository could not be fetched; 503 busy or stopping.
      content:
        application/json:
          schema: {type: object, required: [error], properties: {error: {type: string}}}

  schemas:
    RunKind: {type: string, enum: [night, compare, pull_request, recheck, bisect, selftest, backfill, import]}
    RunState: {type: string, enum: [queued, running, done, failed]}
    FindingKind: {type: string, enum: [regression, drift, improvement, environment, broken]}
    FindingState: {type: string, enum: [open, suspected, fixed, accepted, dismissed]}
    Verdict: {type: string, enum: [slower, failed, undecided, edited, faster, skipped, removed, new, same, unjudged]}
    Status:
      type: string
      description: Worst first. Only clear is all clear.
      enum: [slower, failed, stale, over_budget, incomplete, open_findings, unjudged, no_night, baseline, no_new_commit, clear]
    Time: {type: string, format: date-time}
    Facts: {type: object, nullable: true, additionalProperties: {type: string}}

    List:
      type: object
      required: [items, total]
      properties:
        total: {type: integer}
        previous: {type: string, description: The address of the page before.}
        next: {type: string, description: The address of the page after; absent on the last.}

    Health:
      type: object
      required: [status]
      properties:
        status: {type: string, enum: [ok, unhealthy]}
        error: {type: string}

    Estimate:
      type: object
      required: [value, low, high]
      properties: {value: {type: number}, low: {type: number}, high: {type: number}}

    Commit:
      type: object
      properties: {sha: {type: string}, subject: {type: string}, author: {type: string}, time: {$ref: "#/components/schemas/Time"}}

    Run:
      type: object
      required: [id, suite, kind, state, queued_at]
      properties:
        id: {type: integer}
        suite: {type: string}
        kind: {$ref: "#/components/schemas/RunKind"}
        ref: {type: string}
        base: {type: string}
        pull: {type: integer}
        state: {$ref: "#/components/schemas/RunState"}
        progress: {type: string}
        error: {type: string, description: Why it failed. It is "cancelled" for a cancelled run.}
        commit: {type: string}
        queued_at: {$ref: "#/components/schemas/Time"}
        started_at: {$ref: "#/components/schemas/Time"}
        finished_at: {$ref: "#/components/schemas/Time"}

    Report:
      type: object
      required: [status, counts, over_budget, hardware]
      properties:
        status: {$ref: "#/components/schemas/Status"}
        base: {type: string}
        head: {$ref: "#/components/schemas/Commit"}
        counts: {type: object, additionalProperties: {type: integer}, description: How many metrics got each verdict.}
        over_budget: {type: integer}
        hardware: {type: array, items: {type: string}}
        notes: {type: array, items: {type: string}}
        hosts:
          type: array
          items:
            type: object
            properties:
              target: {type: string}
              facts: {$ref: "#/components/schemas/Facts"}
              conditions:
                type: object
                properties:
                  sm_clock_mhz: {type: integer}
                  memory_clock_mhz: {type: integer}
                  throttled: {type: array, items: {type: string}}
                  other_users: {type: integer}

    Suite:
      type: object
      required: [name, configured, status, stale, nights, findings, live_findings]
      properties:
        name: {type: string}
        configured: {type: boolean}
        repository: {type: string, description: "Its web page, if it is on a known public host."}
        status: {$ref: "#/components/schemas/Status"}
        stale: {type: boolean, description: The next night was due more than 12 hours ago.}
        nights:
          type: array
          description: The last 30, newest first.
          items:
            allOf:
              - $ref: "#/components/schemas/Run"
              - {type: object, properties: {slowdown: {type: boolean, description: It gave the evidence for a confirmed one.}}}
        report: {$ref: "#/components/schemas/Report"}
        notable: {type: array, items: {$ref: "#/components/schemas/Comparison"}}
        findings: {type: array, items: {$ref: "#/components/schemas/Finding"}, description: The newest 10 that are open or suspected.}
        live_findings: {type: integer}

    Metric:
      type: object
      required: [name, unit, hardware]
      properties:
        name: {type: string}
        unit: {type: string}
        hardware: {type: string}
        better: {type: string, enum: [lower, higher]}
        exact: {type: boolean}
        twin: {type: string}
        version: {type: string}

    Comparison:
      allOf:
        - $ref: "#/components/schemas/Metric"
        - type: object
          required: [verdict, pairs, before, after, change]
          properties:
            series: {type: integer}
            verdict: {$ref: "#/components/schemas/Verdict"}
            reason: {type: string}
            method: {type: string, enum: [interleaved, whole process]}
            method_reason: {type: string, description: Why an adapter could not interleave the benchmark.}
            intermittent: {type: boolean, description: The change affects only some processes.}
            whole_suite: {type: boolean, description: The change shows only when the other benchmarks run too.}
            pairs: {type: integer, description: With 0 the estimates mean nothing.}
            before: {$ref: "#/components/schemas/Estimate"}
            after: {$ref: "#/components/schemas/Estimate"}
            change: {$ref: "#/components/schemas/Estimate"}
            overhead:
              type: object
              properties:
                before: {$ref: "#/components/schemas/Estimate"}
                after: {$ref: "#/components/schemas/Estimate"}
                change: {$ref: "#/components/schemas/Estimate"}
                decisive: {type: boolean}
                budget: {type: number}

    Comparisons:
      allOf:
        - $ref: "#/components/schemas/List"
        - {type: object, properties: {items: {type: array, items: {$ref: "#/components/schemas/Comparison"}}}}

    Series:
      allOf:
        - $ref: "#/components/schemas/Metric"
        - type: object
          required: [id, suite, null_driver]
          properties:
            id: {type: integer}
            suite: {type: string}
            null_driver: {type: boolean}
            baseline: {type: string}
            anchor: {type: string}

    Point:
      allOf:
        - $ref: "#/components/schemas/Estimate"
        - type: object
          required: [run, commit, time]
          properties:
            run: {type: integer}
            commit: {type: string}
            time: {$ref: "#/components/schemas/Time"}
            twin: {type: number, description: The twin's level in the same run.}

    Operation:
      type: object
      required: [operation, hardware, null_driver, scores]
      properties:
        operation: {type: string}
        hardware: {type: string}
        null_driver: {type: boolean}
        scores:
          type: array
          description: Cheapest first.
          items:
            type: object
            properties:
              operation: {type: string}
              binding: {type: string}
              hardware: {type: string}
              time: {type: number}
              overhead: {$ref: "#/components/schemas/Estimate"}
              over_budget: {type: boolean}
              suite: {type: string}
              run: {type: integer}
              measured_at: {$ref: "#/components/schemas/Time"}

    Finding:
      type: object
      required: [id, suite, kind, state, title, change, run, null_driver, found_at, updated_at]
      properties:
        id: {type: integer}
        suite: {type: string}
        kind: {$ref: "#/components/schemas/FindingKind"}
        state: {$ref: "#/components/schemas/FindingState"}
        title: {type: string}
        change: {type: number}
        good: {type: string}
        bad: {type: string}
        culprit: {$ref: "#/components/schemas/Commit"}
        run: {type: integer}
        null_driver: {type: boolean}
        found_at: {$ref: "#/components/schemas/Time"}
        updated_at: {$ref: "#/components/schemas/Time"}
        issue: {type: integer}
        issue_url: {type: string}

    Costs:
      type: array
      nullable: true
      description: Shares of the old profile's total. A stack's name is its functions, root first, joined by ";".
      items: {type: object, properties: {name: {type: string}, before: {type: number}, after: {type: number}}}

    Evidence:
      allOf:
        - $ref: "#/components/schemas/Comparison"
        - type: object
          required: [samples]
          properties:
            target: {type: string}
            since: {type: string}
            merge: {type: string, description: The merge that brought the culprit into the tracked branch.}
            against: {type: string, description: Replaces since in checks.}
            now: {$ref: "#/components/schemas/Comparison"}
            by_revert: {type: boolean, description: now compares the head with a tree from which the culprit is reverted.}
            undone: {type: boolean, description: This series is fixed.}
            fixed_by: {type: array, items: {type: string}}
            history: {type: array, items: {$ref: "#/components/schemas/Point"}}
            samples:
              type: array
              description: The medians of each pair of processes. Empty once retention has dropped them.
              items: {type: object, properties: {stage: {type: string}, layout: {type: integer}, base: {type: number}, head: {type: number}}}

    WholeFinding:
      allOf:
        - $ref: "#/components/schemas/Finding"
        - type: object
          required: [changes, events]
          properties:
            changes: {$ref: "#/components/schemas/Comparisons"}
            evidence: {$ref: "#/components/schemas/Evidence"}
            culprits: {type: array, items: {$ref: "#/components/schemas/Commit"}}
            narrowing: {type: boolean}
            steps:
              type: array
              items: {type: object, properties: {base: {type: string}, head: {type: string}, outcome: {type: string}}}
            profile:
              type: object
              properties: {functions: {$ref: "#/components/schemas/Costs"}, stacks: {$ref: "#/components/schemas/Costs"}}
            facts: {$ref: "#/components/schemas/Facts"}
            fact_changes:
              type: array
              items: {type: object, properties: {name: {type: string}, before: {type: string}, after: {type: string}}}
            breakage:
              type: object
              properties:
                cause: {type: string}
                log: {type: string}
                commit: {type: string}
                nights: {type: integer}
                lost_gpu: {type: boolean}
                failed:
                  type: array
                  items: {type: object, properties: {name: {type: string}, failed: {type: boolean}, reason: {type: string}}}
            notes: {type: array, items: {type: string}}
            events:
              type: array
              items:
                type: object
                required: [kind, at]
                properties:
                  kind: {type: string}
                  at: {$ref: "#/components/schemas/Time"}
                  head: {type: string}
                  size: {type: number}
                  commits: {type: array, items: {$ref: "#/components/schemas/Commit"}}
                  by: {type: string}
                  reason: {type: string}
