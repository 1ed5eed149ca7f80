package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/internal/simulation"
)

var cliHistoryCount = flag.Uint64("histories", 2, "how many of the simulator's histories to run through the command line")

// effectsScript measures a simulation.Tree. Each file has "BENCHMARK SCALE ADD REVISION".
const effectsScript = `exec awk -v noise="$NOISE" -v seed="$(od -An -N3 -tu4 /dev/urandom)" '
{ factor[$1] += log(1 + $2); added[$1] += $3 }
END { srand(seed); split("A B", names)
  for (i in names) print "Benchmark" names[i], 1, (1000 * exp(factor[names[i]]) + added[names[i]]) * exp(noise * sqrt(-2 * log(1 - rand())) * cos(6.283185 * rand())), "ns/op" }' /dev/null $(find . -name '*.effect')
`

// exportCommits writes each simulated commit to git, and returns the hashes by ID.
func (p *project) exportCommits(history simulation.History) map[string]string {
	hashes := map[string]string{}
	for _, commit := range history.Commits {
		stale, _ := filepath.Glob(filepath.Join(p.repo, "*.effect"))
		for _, path := range append(stale, filepath.Join(p.repo, "broken")) {
			p.check(os.RemoveAll(path))
		}
		for file, effect := range commit.Tree {
			if effect.BreaksBuild {
				p.write("repo/broken", "")
			} else {
				p.write("repo/"+file+".effect", fmt.Sprintln(effect.Benchmark, effect.Scale, effect.Add, effect.Revision))
			}
		}
		p.git("add", "-A")
		args := []string{"commit-tree", p.git("write-tree"), "-m", commit.ID}
		if commit.Reverts != "" {
			args = append(args, "-m", "This reverts commit "+hashes[commit.Reverts]+".")
		}
		for _, parent := range commit.Parents {
			args = append(args, "-p", hashes[parent])
		}
		hashes[commit.ID] = p.git(args...)
	}
	return hashes
}

func TestSimulatedHistoriesAgreeThroughTheCommandLine(t *testing.T) {
	slow(t)
	var score simulation.Score
	var mutex sync.Mutex
	t.Cleanup(func() {
		// The noise is not seeded, and the simulator allows one miss in a hundred.
		if t.Log(score); len(score.Errors) > 1+score.Live/100 || score.Innocent > 0 {
			t.Error(strings.Join(score.Errors, "\n"))
		}
	})
	for seed := range *cliHistoryCount {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			p, history := parallelProject(t), simulation.GenerateHistory(seed)
			p.noise = history.Noise
			p.write("repo/bench.sh", effectsScript)
			hashes, ids := p.exportCommits(history), map[string]string{}
			for id, hash := range hashes {
				ids[hash] = id
			}
			for _, head := range history.Heads {
				p.git("update-ref", "refs/heads/main", hashes[head])
				p.perfbot("run")
			}
			var reports []simulation.Report
			for _, f := range decodeLines[found](p, p.perfbot("findings", "--json")) {
				report := simulation.Report{State: finding.State(f.State), Benchmarks: strings.Fields(strings.ReplaceAll(strings.Join(f.Benchmarks, " "), "Benchmark", ""))}
				for _, hash := range f.Commits {
					report.Commits = append(report.Commits, ids[hash])
				}
				if f.Kind == "regression" || f.Kind == "drift" {
					reports = append(reports, report)
				}
			}
			mutex.Lock()
			defer mutex.Unlock()
			score.AddHistory(t.Name(), history, 0.03, reports)
		})
	}
}
