package store

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
)

func TestManyImportsKeepEveryPointInItsSeries(t *testing.T) {
	for _, runs := range []int{1, runsPerInsert / 2, runsPerInsert, 2*runsPerInsert + 1} {
		s, random := open(t, t.TempDir()), rand.New(rand.NewPCG(1, 1))
		var imports []Import
		want := map[[2]string][]bench.Point{}
		for day := range runs {
			run := importOn(day)
			run.Hardware = []string{"cpu", "gpu"}[random.IntN(2)]
			// Some runs lack a series, and two names may be aliases of one.
			latest := map[string]float64{}
			for range 4 {
				o := observe(strconv.Itoa(random.IntN(4)), float64(random.IntN(3))*random.NormFloat64())
				run.Observations, latest[o.Name] = append(run.Observations, o), o.Value
			}
			for name, v := range latest {
				key := [2]string{name, run.Hardware}
				want[key] = append(want[key], bench.Point{Run: int64(day + 1), Time: run.At, Value: v, Low: v, High: v})
			}
			imports = append(imports, run)
		}
		added := must(s.AddImports(t.Context(), append(imports, imports[0])))
		equal(t, added[runs-1:], []bool{true, false})
		got := map[[2]string][]bench.Point{}
		for _, series := range must(s.Series(t.Context(), "s")) {
			got[[2]string{series.Name, series.Hardware}] = must(s.Points(t.Context(), series.ID, -1))
		}
		equal(t, got, want)
	}
}

func TestImportThatFailsLateStoresNothing(t *testing.T) {
	s := open(t, t.TempDir())
	check(s.exec(t.Context(), `CREATE TRIGGER spoil BEFORE INSERT ON points WHEN new.value < 0 BEGIN SELECT raise(ABORT, 'spoilt'); END`))
	var imports []Import
	for day := range runsPerInsert + 2 {
		imports = append(imports, importOn(day, observe("a", float64(runsPerInsert-day))))
	}
	_, err := s.AddImports(t.Context(), imports)
	equal(t, fmt.Sprint(err), "spoilt")
	equal(t, must(s.HasRuns(t.Context(), "s")), false)
	equal(t, len(must(s.Series(t.Context(), "s"))), 0)
}

func TestOnlyFindingsSettledLongAgoAreOutlined(t *testing.T) {
	s, ctx := open(t, t.TempDir()), t.Context()
	var whole []finding.Finding
	for _, f := range []struct {
		state finding.State
		days  int
	}{{finding.Open, 400}, {finding.Fixed, 5}, {finding.Fixed, 40}} {
		stored := finding.Finding{Suite: "s", Kind: finding.Regression, State: f.state, Events: []finding.Event{{At: noon.AddDate(0, 0, -f.days)}},
			Profile: &bench.ProfileDiff{}, Changes: []finding.Change{{Since: "good", History: []bench.Point{{Run: 1}}}}}
		check(s.SaveFinding(ctx, &stored))
		whole = append(whole, stored)
	}
	equal(t, must(s.Findings(ctx, "s")), whole)
	whole[2].Profile, whole[2].Changes[0].History = nil, nil
	equal(t, must(s.Outlines(ctx, "s", noon)), whole)
}
