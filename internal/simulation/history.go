package simulation

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
)

// A History is a random repository, and the heads at which nightly runs measure it.
type History struct {
	*Repository
	Benchmarks []string
	// Noise is the standard deviation of the log of one process's time.
	Noise float64
	Heads []string
	// Culprits has the commit that added each file that is a regression.
	Culprits map[string]string
}

type generator struct {
	History
	random *rand.Rand
	// branches are the tips that are not merged yet.
	branches []string
}

// GenerateHistory returns runs with any mix of additive and multiplicative
// regressions, improvements, fixes, partial fixes, reverts, old branches and broken
// builds. Two runs without a change end it.
func GenerateHistory(seed uint64) History {
	g := &generator{random: rand.New(rand.NewPCG(seed, 2))}
	g.History = History{Repository: NewRepository(), Benchmarks: []string{"A", "B"}, Noise: g.draw(0.01, 0.08), Culprits: map[string]string{}}
	g.Heads = []string{g.Head}
	for range 3 + g.random.IntN(5) {
		for range 1 + g.random.IntN(8) {
			g.addEvent()
		}
		g.Heads = append(g.Heads, g.Head)
	}
	g.Heads = append(g.Heads, g.Push(nil), g.Push(nil))
	return g.History
}

func (g *generator) draw(low, high float64) float64 {
	return math.Round(1000*low*math.Pow(high/low, g.random.Float64())) / 1000
}

func (g *generator) addEvent() {
	var present []string
	for _, file := range slices.Sorted(maps.Keys(g.GetCommit(g.Head).Tree)) {
		if g.Culprits[file] != "" {
			present = append(present, file)
		}
	}
	file, effect := "", Effect{}
	if len(present) > 0 {
		file = present[g.random.IntN(len(present))]
		effect = g.GetCommit(g.Head).Tree[file]
	}
	switch event := g.random.IntN(100); {
	case event < 16:
		g.Head = g.addRegression(g.Head)
	case event < 23:
		g.Push(Tree{fmt.Sprint("improvement", len(g.Commits)): {Benchmark: g.drawBenchmark(), Scale: -g.draw(0.05, 0.4)}})
	case event < 28 && file != "":
		g.PushRevert(g.Culprits[file])
	case event < 33 && file != "":
		g.Push(Tree{file: {}})
	case event < 37 && file != "":
		share := g.draw(0.2, 0.7)
		effect.Scale, effect.Add = effect.Scale*share, effect.Add*share
		g.Push(Tree{file: effect})
	case event < 39 && file != "":
		effect.Revision++ // The same cost, but the culprit no longer reverts cleanly.
		g.Push(Tree{file: effect})
	case event >= 39 && event < 44:
		g.branches = append(g.branches, g.AddChild(g.addRegression(g.AddChild(g.Head, nil)), nil))
	case event >= 44 && event < 52 && len(g.branches) > 0:
		g.PushMerge(g.branches[0])
		g.branches = g.branches[1:]
	case event >= 52 && event < 56:
		g.Push(Tree{"broken": {BreaksBuild: true}})
		if g.random.IntN(2) == 0 {
			g.Head = g.addRegression(g.Head)
		}
		g.Push(Tree{"broken": {}})
	default:
		g.Push(nil)
	}
}

func (g *generator) drawBenchmark() string { return g.Benchmarks[g.random.IntN(len(g.Benchmarks))] }

func (g *generator) addRegression(parent string) string {
	file, effect := fmt.Sprint("regression", len(g.Commits)), Effect{Benchmark: g.drawBenchmark(), Scale: g.draw(0.06, 0.8)}
	if g.random.IntN(3) == 0 {
		effect.Scale, effect.Add = 0, effect.Scale*BaseCost
	}
	g.Culprits[file] = g.AddChild(parent, Tree{file: effect})
	return g.Culprits[file]
}
