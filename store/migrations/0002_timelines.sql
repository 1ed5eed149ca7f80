-- The open questions of a series and the pair summaries that support them, as gzipped gob.
-- A series with none has no row.
CREATE TABLE timelines (
    series_id   INTEGER PRIMARY KEY REFERENCES series ON DELETE CASCADE,
    timeline_gz BLOB NOT NULL
) STRICT;

-- The first run that measured with the present adapter. Earlier levels are not comparable.
ALTER TABLE hosts ADD COLUMN method_since INTEGER NOT NULL DEFAULT 0;

-- Values whose checksum failed, as they were found.
CREATE TABLE damaged_values (
    table_name  TEXT NOT NULL,
    column_name TEXT NOT NULL,
    row_id      INTEGER NOT NULL,
    found_at    INTEGER NOT NULL,
    value       BLOB NOT NULL
) STRICT;
