package store

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// The series depend only on the imported runs, not on their order or grouping into transactions.
func TestImportSeparatesVersions(t *testing.T) {
	s := open(t, t.TempDir())
	rapid.Check(t, func(r *rapid.T) {
		for _, table := range []string{"points", "series", "runs", "bookmarks"} {
			check(s.exec(t.Context(), "DELETE FROM "+table))
		}
		versions := rapid.SliceOfN(rapid.SampledFrom([]string{"1", "2", "3"}), 1, 5).Draw(r, "versions")
		var imports []Import
		expected := map[string][]float64{}
		for day, version := range versions {
			observation := observe("a", float64(day))
			observation.Version = version
			imports = append(imports, importOn(day, observation, observe("unversioned", float64(day))))
			name := "a (version " + version + ")"
			if version == versions[len(versions)-1] {
				name = "a"
			}
			expected[name] = append(expected[name], float64(day))
			expected["unversioned"] = append(expected["unversioned"], float64(day))
		}
		shuffled := rapid.Permutation(imports).Draw(r, "order")
		for batch := range slices.Chunk(shuffled, rapid.IntRange(1, 5).Draw(r, "batchSize")) {
			must(s.AddImports(t.Context(), batch))
		}
		equal(t, values(t, s), expected)
		equal(t, len(must(s.Series(t.Context(), "s"))), len(expected))
	})
}
