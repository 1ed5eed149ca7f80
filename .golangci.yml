version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, misspell, nilerr, unconvert]
  exclusions:
    presets: [std-error-handling]
  settings:
    depguard:
      # Which of perfbot's packages each may import; a final $ excludes those below it.
      # Tests and cmd/perfbot may import any.
      rules:
        cudaffi:
          files: ["${config-path}/cudaffi/**", "!${config-path}/cudaffi/overhead/**", "!$test"]
          <<: &layer
            list-mode: lax
            deny: [{pkg: github.com/perfbot/perfbot/, desc: against the import directions in .golangci.yml}]
          allow:
            - github.com/perfbot/perfbot/cudaffi/internal
        overhead:
          files: ["${config-path}/cudaffi/overhead/**", "!$test"]
          <<: *layer
          allow:
            - github.com/perfbot/perfbot/cudaffi
            - github.com/perfbot/perfbot/runner/turns
        leaves:
          files:
            - "${config-path}/runner/turns/**"
            - "${config-path}/internal/redact/**"
            - "${config-path}/internal/schedule/**"
            - "${config-path}/deploy/**"
            - "${config-path}/internal/bisect/**"
            - "!$test"
          <<: *layer
        bench:
          files: ["${config-path}/internal/bench/**", "!$test"]
          <<: *layer
          allow:
            - github.com/perfbot/perfbot/internal/bench$
        finding:
          files: ["${config-path}/internal/finding/**", "!$test"]
          <<: *layer
          allow:
            - github.com/perfbot/perfbot/internal/bench$
        detect:
          files: ["${config-path}/internal/detect/**", "!$test"]
          <<: *layer
          allow:
            - github.com/perfbot/perfbot/internal/detect
        config:
          files: ["${config-path}/internal/config/**", "!$test"]
          <<: *layer
          allow:
            - github.com/perfbot/perfbot/internal/bench$
            - github.com/perfbot/perfbot/internal/redact
            - github.com/perfbot/perfbot/internal/schedule
        runner:
          files: ["${config-path}/runner/**", "!${config-path}/runner/turns/**", "!$test"]
          <<: *layer
          allow:
            - github.com/perfbot/perfbot/deploy/python$
            - github.com/perfbot/perfbot/internal/bench
            - github.com/perfbot/perfbot/internal/redact
            - github.com/perfbot/perfbot/runner/
        store:
          files: ["${config-path}/store/**", "!$test"]
          <<: *layer
          allow:
            - github.com/perfbot/perfbot/internal/bench$
            - github.com/perfbot/perfbot/internal/finding
            - github.com/perfbot/perfbot/internal/timeline
        notifier:
          files: ["${config-path}/notifier/**", "!$test"]
          <<: *layer
          allow:
            - github.com/perfbot/perfbot/internal/bench$
            - github.com/perfbot/perfbot/internal/finding
            - github.com/perfbot/perfbot/internal/redact
            - github.com/perfbot/perfbot/notifier/
        deciding:
          files: ["${config-path}/internal/{timeline,planner}/**", "!$test"]
          <<: *layer
          allow:
            - github.com/perfbot/perfbot/internal/bench$
            - github.com/perfbot/perfbot/internal/bisect
            - github.com/perfbot/perfbot/internal/detect
            - github.com/perfbot/perfbot/internal/timeline
        engine:
          files: ["${config-path}/internal/{engine,evaluation,measure}/**", "!$test"]
          <<: *layer
          allow:
            - github.com/perfbot/perfbot/internal/bench$
            - github.com/perfbot/perfbot/internal/bisect
            - github.com/perfbot/perfbot/internal/detect
            - github.com/perfbot/perfbot/internal/evaluation
            - github.com/perfbot/perfbot/internal/finding
            - github.com/perfbot/perfbot/internal/measure
            - github.com/perfbot/perfbot/internal/planner
            - github.com/perfbot/perfbot/internal/timeline
            - github.com/perfbot/perfbot/notifier$
            - github.com/perfbot/perfbot/runner$
            - github.com/perfbot/perfbot/store
        service:
          files: ["${config-path}/internal/service/**", "!$test"]
          <<: *layer
          allow:
            - github.com/perfbot/perfbot/internal/bench$
            - github.com/perfbot/perfbot/internal/engine
            - github.com/perfbot/perfbot/internal/schedule
            - github.com/perfbot/perfbot/notifier$
            - github.com/perfbot/perfbot/store
        web:
          files: ["${config-path}/internal/web/**", "!$test"]
          <<: *layer
          allow:
            - github.com/perfbot/perfbot/internal/bench$
            - github.com/perfbot/perfbot/internal/finding
            - github.com/perfbot/perfbot/internal/redact
            - github.com/perfbot/perfbot/internal/web/
            - github.com/perfbot/perfbot/store
        exchange:
          files: ["${config-path}/internal/exchange/**", "!$test"]
          <<: *layer
          allow:
            - github.com/perfbot/perfbot/internal/bench
            - github.com/perfbot/perfbot/internal/detect
            - github.com/perfbot/perfbot/internal/finding
            - github.com/perfbot/perfbot/internal/redact
            - github.com/perfbot/perfbot/runner$
            - github.com/perfbot/perfbot/store
        terminal:
          files: ["${config-path}/internal/terminal/**", "!$test"]
          <<: *layer
          allow:
            - github.com/perfbot/perfbot/internal/bench$
            - github.com/perfbot/perfbot/internal/finding
            - github.com/perfbot/perfbot/internal/evaluation
            - github.com/perfbot/perfbot/store
        scaffold:
          files: ["${config-path}/internal/scaffold/**", "!$test"]
          <<: *layer
          allow:
            - github.com/perfbot/perfbot/deploy/templates
            - github.com/perfbot/perfbot/internal/bench$
            - github.com/perfbot/perfbot/internal/config
formatters:
  enable: [gofmt]
