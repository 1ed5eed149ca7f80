-- Times are Unix milliseconds, and 0 means not yet. Columns named *_gz hold gzipped JSON.

CREATE TABLE runs (
    id          INTEGER PRIMARY KEY,
    suite       TEXT NOT NULL,
    kind        TEXT NOT NULL,
    ref         TEXT NOT NULL DEFAULT '',
    base        TEXT NOT NULL DEFAULT '',
    pull        INTEGER NOT NULL DEFAULT 0,
    state       TEXT NOT NULL,
    cancelled   INTEGER NOT NULL DEFAULT 0,
    progress    TEXT NOT NULL DEFAULT '',
    error       TEXT NOT NULL DEFAULT '',
    commit_sha  TEXT NOT NULL DEFAULT '',
    queued_at   INTEGER NOT NULL,
    started_at  INTEGER NOT NULL DEFAULT 0,
    finished_at INTEGER NOT NULL DEFAULT 0,
    -- A hash of imported results, so that importing twice changes nothing.
    fingerprint TEXT
) STRICT;
CREATE INDEX runs_by_state ON runs (state);
CREATE INDEX runs_by_suite ON runs (suite, kind);
CREATE UNIQUE INDEX runs_by_fingerprint ON runs (suite, fingerprint) WHERE fingerprint IS NOT NULL;

CREATE TABLE reports (
    run_id    INTEGER PRIMARY KEY REFERENCES runs,
    report_gz BLOB NOT NULL
) STRICT;

-- The samples of both sides, saved as each job ends so that a resumed run repeats none.
CREATE TABLE jobs (
    id             INTEGER PRIMARY KEY,
    run_id         INTEGER NOT NULL REFERENCES runs,
    spec_hash      TEXT NOT NULL,
    purpose        TEXT NOT NULL,
    base           TEXT NOT NULL,
    head           TEXT NOT NULL,
    measurement_gz BLOB NOT NULL,
    UNIQUE (run_id, spec_hash)
) STRICT;

-- Each target of a suite as its last measured night left it.
CREATE TABLE hosts (
    suite       TEXT NOT NULL,
    target      TEXT NOT NULL,
    baseline    TEXT NOT NULL,
    measured_at INTEGER NOT NULL,
    facts_gz    BLOB NOT NULL,
    PRIMARY KEY (suite, target)
) STRICT;

CREATE TABLE series (
    id                INTEGER PRIMARY KEY,
    suite             TEXT NOT NULL,
    name              TEXT NOT NULL,
    unit              TEXT NOT NULL,
    hardware          TEXT NOT NULL,
    better            TEXT NOT NULL,
    exact             INTEGER NOT NULL,
    twin              TEXT NOT NULL,
    baseline          TEXT NOT NULL DEFAULT '',
    anchor            TEXT NOT NULL DEFAULT '',
    -- The log of the baseline's level over the anchor's, and its variance.
    distance          REAL NOT NULL DEFAULT 0,
    distance_variance REAL NOT NULL DEFAULT 0,
    UNIQUE (suite, name, unit, hardware)
) STRICT;

CREATE TABLE points (
    series_id  INTEGER NOT NULL REFERENCES series,
    at         INTEGER NOT NULL,
    run_id     INTEGER NOT NULL REFERENCES runs,
    value      REAL NOT NULL,
    low        REAL NOT NULL,
    high       REAL NOT NULL,
    -- Nights only: the baseline commit's level, if it ran, and the standard error of the log of either.
    base_value REAL,
    std_err    REAL,
    PRIMARY KEY (series_id, at, run_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE findings (
    id         INTEGER PRIMARY KEY,
    suite      TEXT NOT NULL,
    kind       TEXT NOT NULL,
    state      TEXT NOT NULL,
    -- The run whose samples are the evidence, or 0.
    run_id     INTEGER NOT NULL,
    -- Its last event, unless it is live.
    settled_at INTEGER NOT NULL,
    -- The body without its profile and charts, which are most of it.
    outline_gz BLOB NOT NULL,
    body_gz    BLOB NOT NULL
) STRICT;
-- gzip ends with a checksum, which tells a changed finding without reading it.
CREATE INDEX findings_by_revision ON findings (id, substr(body_gz, -8));

CREATE TABLE mutes (
    suite   TEXT NOT NULL,
    pattern TEXT NOT NULL,
    until   INTEGER NOT NULL,
    PRIMARY KEY (suite, pattern)
) STRICT;

-- What each issue, comment or file was last told, and the intent to create it.
CREATE TABLE posts (
    destination TEXT NOT NULL,
    key         TEXT NOT NULL,
    finding_id  INTEGER NOT NULL,
    number      INTEGER NOT NULL,
    url         TEXT NOT NULL,
    told        BLOB,
    PRIMARY KEY (destination, key)
) STRICT;

-- How far something has got: the schedule, the reading of comments, each obeyed command.
CREATE TABLE bookmarks (
    key   TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT;
