package runner

import (
	"slices"
	"strings"
	"testing"

	"github.com/perfbot/perfbot/internal/bench"
)

// offerInOrder returns a script that offers each case in a connection of its own, as an adapter does.
func offerInOrder(cases ...string) string {
	var commands []string
	for _, c := range cases {
		commands = append(commands, strings.TrimPrefix(player(c), "exec "))
	}
	return strings.Join(commands, "\n")
}

func TestAddedAndRemovedCasesLeaveTheOthersInterleaved(t *testing.T) {
	p := newProject(t)
	p.suite.Run = ". ./run"
	base := p.commit("run", offerInOrder("a::1:10", "removed::1:1", "b::1:20", "c::1:30"))
	head := p.commit("run", offerInOrder("first::1:1", "a::1:11", "b::1:21", "added::1:1", "c::1:31"))
	m := p.measure(Job{Base: base, Head: head, To: 2})
	equal(t, namesIn(m), []string{"a", "added", "b", "c", "first", "removed"})
	for _, name := range namesIn(m) {
		pairs := samplesOf(t, m, name, "ns").Pairs
		equal(t, len(pairs), 2)
		for _, pair := range pairs {
			if isShared := len(name) == 1; pair.InTurns != isShared || isShared && pair.Head[0] != pair.Base[0]+1 {
				t.Errorf("%s: %+v", name, pair)
			}
		}
	}
}

func TestUnusableNameFailsOneCase(t *testing.T) {
	p := newProject(t)
	p.suite.Run = offerInOrder("a::1:1 twice::1:1 twice::1:2 "+strings.Repeat("x", 5000)+"::1:1", "again::1:1", "again::1:2", "late::1:1", "late::1:error")
	m := p.measure(Job{Base: p.commit()})
	equal(t, namesIn(m), []string{"a"})
	equal(t, len(m.HeadMissing), 4)
	equal(t, slices.ContainsFunc(m.HeadMissing, func(missing bench.Missing) bool { return !missing.Failed }), false)
}

// The directory stands for a GPU that admits one process, or has memory for one.
const acquireDevice = `if mkdir "$NOTES/device"; then trap 'rmdir "$NOTES/device"' EXIT; has_device=1; fi` + "\n"

func TestCaseThatFailsBesideTheOtherSideIsIsolated(t *testing.T) {
	p := newProject(t)
	p.suite.Run = acquireDevice + `[ "$has_device" ] && large=500 || large=error` + "\n" + offerInOrder("small::1:10", "large::1:$large")
	m := p.measure(Job{Base: p.commit(), To: 2})
	equal(t, m.HeadMissing, nil)
	equal(t, samplesOf(t, m, "small", "ns").Pairs[1].InTurns, true)
	large := samplesOf(t, m, "large", "ns")
	equal(t, large.Pairs, []bench.Pair{{Base: []float64{500}, Head: []float64{500}}, {Index: 1, Base: []float64{500}, Head: []float64{500}}})
	equal(t, large.MethodReason, "it failed beside another process: bad status")
}

func TestProcessThatFailsBesideTheOtherSideRunsAlone(t *testing.T) {
	p := newProject(t)
	// A killed process leaves the directory, so a process's ID marks the holder instead.
	p.suite.Run = `! kill -0 "$(cat "$NOTES/holder")" || exit 3; echo $$ > "$NOTES/holder"` + "\n" + player("a::1:10")
	samples := samplesOf(t, p.measure(Job{Base: p.commit(), To: 2}), "a", "ns")
	equal(t, len(samples.Pairs), 2)
	equal(t, samples.Pairs[1].InTurns, false)
	equal(t, samples.MethodReason, "beside another process, it exited with status 3")
}

func TestOffsetsVaryBetweenPairsOnly(t *testing.T) {
	p := newProject(t)
	p.suite.Run = `echo BenchmarkA 1 1 ns/op $PYTHONHASHSEED seed $(env | wc -c) environment-bytes`
	base, head := p.commit(), p.commit()
	m := p.measure(Job{Base: base, Head: head, To: 6})
	for _, unit := range []string{"seed", "environment-bytes"} {
		values := map[float64]bool{}
		for _, pair := range samplesOf(t, m, "BenchmarkA", unit).Pairs {
			equal(t, pair.Base, pair.Head)
			values[pair.Head[0]] = true
		}
		if len(values) < 3 {
			t.Errorf("6 pairs had %d values of %s", len(values), unit)
		}
	}
}

func TestCustomBuildVariesOrMarksItsLayout(t *testing.T) {
	p := newProject(t)
	p.suite.Run = "echo BenchmarkA 1 1 ns/op"
	base, script, compiled := p.commit(), p.commit("tool.py", "pass"), p.commit("src/kernel.c", "int x;")
	getPair := func(j Job) bench.Pair { return p.measure(j).Samples[0].Pairs[0] }
	equal(t, getPair(Job{Base: base, Head: script}).FixedLayout, false)
	equal(t, getPair(Job{Base: base, Head: compiled}).FixedLayout, true)

	p.suite.Build = `: "$PERFBOT_LAYOUT"`
	for isScreen, expectedLayout := range map[bool]int{true: 0, false: 1} {
		pair := getPair(Job{Base: base, Head: compiled, Screen: isScreen})
		equal(t, pair.FixedLayout, false)
		equal(t, pair.Layout, expectedLayout)
	}
}
