package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json/v2"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Different versions of a benchmark (bench.Metric.Version) are not comparable. The
// newest imported version keeps the benchmark's name, so that it shares a series with
// nightly measurements. Every other version has the series "NAME (version V)".

// importedVersion is the version that has a benchmark's plain name, and its newest point.
type importedVersion struct {
	Version string    `json:"version"`
	At      time.Time `json:"at"`
}

// versionIndex has the importedVersion of each benchmark of one suite and hardware.
type versionIndex map[string]importedVersion

func getVersionedName(name, version string) string {
	if len(version) == 2*sha256.Size { // asv's default: a hash of the source
		version = version[:12]
	}
	return name + " (version " + version + ")"
}

// separateVersions renames the observations of superseded versions in runs, and moves
// the stored points of each version that runs supersede.
func (q Queries) separateVersions(ctx context.Context, runs []importedRun) error {
	groups := map[[2]string][]*importedRun{}
	for i, run := range runs {
		if slices.ContainsFunc(run.Observations, func(o Observation) bool { return o.Version != "" }) {
			key := [2]string{run.Suite, run.Hardware}
			groups[key] = append(groups[key], &runs[i])
		}
	}
	for key, group := range groups {
		current, err := q.updateVersionIndex(ctx, key[0], key[1], group)
		if err != nil {
			return err
		}
		for _, run := range group {
			run.Observations = slices.Clone(run.Observations) // they belong to the caller
			for i, o := range run.Observations {
				if o.Version != "" && o.Version != current[o.Name].Version {
					renamed := *o.Metric
					renamed.Name = getVersionedName(o.Name, o.Version)
					run.Observations[i].Metric = &renamed
				}
			}
		}
	}
	return nil
}

// updateVersionIndex adds runs to the stored index, and returns the result.
func (q Queries) updateVersionIndex(ctx context.Context, suite, hardware string, runs []*importedRun) (versionIndex, error) {
	bookmarkKey := fmt.Sprintf("import/versions/%s/%s", suite, hardware)
	text, err := q.Bookmark(ctx, bookmarkKey)
	if err != nil {
		return nil, err
	}
	index := versionIndex{}
	if err := json.Unmarshal([]byte(cmp.Or(text, "{}")), &index); err != nil {
		return nil, fmt.Errorf("bookmark %q: %w", bookmarkKey, err)
	}
	previous := maps.Clone(index)
	for _, run := range runs {
		for _, o := range run.Observations {
			if newest, found := index[o.Name]; o.Version != "" && (!found || !run.At.Before(newest.At)) {
				index[o.Name] = importedVersion{o.Version, run.At}
			}
		}
	}
	for name, superseded := range previous {
		if version := index[name].Version; version != superseded.Version {
			if err := q.moveImportedPoints(ctx, suite, hardware, name, getVersionedName(name, superseded.Version)); err != nil {
				return nil, err
			}
			// A reverted benchmark returns to a version that has points already.
			if err := q.moveImportedPoints(ctx, suite, hardware, getVersionedName(name, version), name); err != nil {
				return nil, err
			}
		}
	}
	encoded, err := json.Marshal(index)
	if err != nil {
		return nil, err
	}
	return index, q.SetBookmark(ctx, bookmarkKey, string(encoded))
}

// moveImportedPoints moves the imported points of a benchmark, in every unit, to another
// name. Nightly points stay. A source series that becomes empty is deleted.
func (q Queries) moveImportedPoints(ctx context.Context, suite, hardware, sourceName, targetName string) error {
	const sources = `SELECT * FROM series WHERE suite = ?1 AND hardware = ?2 AND name = ?3`
	for _, statement := range []string{
		`INSERT OR IGNORE INTO series (suite, name, unit, hardware, better, exact, twin)
			SELECT suite, ?4, unit, hardware, better, exact, twin FROM (` + sources + `)`,
		`UPDATE points SET series_id = target.id FROM (` + sources + `) source JOIN series target USING (suite, unit, hardware)
			WHERE target.name = ?4 AND series_id = source.id AND (SELECT kind FROM runs WHERE id = run_id) = 'import'`,
		`DELETE FROM series WHERE suite = ?1 AND hardware = ?2 AND name IN (?3, ?4) AND baseline = ''
			AND NOT EXISTS (SELECT 1 FROM points WHERE series_id = series.id)`,
	} {
		if err := q.exec(ctx, statement, suite, hardware, sourceName, targetName); err != nil {
			return err
		}
	}
	return nil
}
