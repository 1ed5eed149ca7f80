package scaffold

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfbot/perfbot/internal/config"
)

func TestRealToolsFindThePlantedSlowdown(t *testing.T) {
	skipUnlessSlowTests(t)
	perfbot := filepath.Join(t.TempDir(), "perfbot")
	run(t, ".", "go", "build", "-o", perfbot, "../../cmd/perfbot")
	// Wide enough for a busy machine, and far below the planted slowdown.
	forCI := strings.NewReplacer(`threshold = "3%"`, `threshold = "25%"`, `budget = "30m"`, `budget = "3m"`)
	for _, s := range []sample{goSample, pyperfSample, hyperfineSample} {
		t.Run(s.name, func(t *testing.T) {
			repo, result := s.start(t)
			home := t.TempDir()
			write(t, home, map[string]string{config.DefaultFile: forCI.Replace(string(result.Config))})
			t.Log(run(t, home, perfbot, "run"))

			commit(t, repo, map[string]string{"NOTES": "before"})
			culprit := s.slowDown(t, repo)
			commit(t, repo, map[string]string{"NOTES": "after"})
			t.Log(run(t, home, perfbot, "run"))

			findings := run(t, home, perfbot, "findings", "--json")
			open := openRegressions(t, findings)
			// How far one night's bisection gets depends on how busy the machine is.
			for nights := 1; nights < 3 && len(open) == 1 && len(open[0].Commits) > 1; nights++ {
				t.Log(run(t, home, perfbot, "run"))
				findings = run(t, home, perfbot, "findings", "--json")
				open = openRegressions(t, findings)
			}
			if len(open) != 1 || !slices.Equal(open[0].Commits, []string{culprit}) || open[0].Change < 1 ||
				len(open[0].Benchmarks) != 1 || !strings.Contains(open[0].Benchmarks[0], s.slowed) {
				t.Errorf("expected %s alone to be at least twice as slow since %s, got:\n%s", s.slowed, culprit, findings)
			}
		})
	}
}

type findingLine struct {
	Kind, State         string
	Benchmarks, Commits []string
	Change              float64
}

func openRegressions(t *testing.T, findings string) (open []findingLine) {
	t.Helper()
	for line := range strings.Lines(findings) {
		var f findingLine
		must(t, json.Unmarshal([]byte(line), &f))
		if f.Kind == "regression" && f.State == "open" {
			open = append(open, f)
		}
	}
	return open
}
