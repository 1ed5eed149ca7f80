package runner

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/internal/proc"
	"github.com/perfbot/perfbot/runner/turns"
)

// play speaks the protocol with made-up times. Each argument is a case, as
// NAME:TWIN:CALLS:NS, where NS may also be skip, error, crash, hang or garble.
func play(cases []string) int {
	if len(cases) == 0 {
		cases = []string{"own::10:1"}
	}
	conn, err := net.Dial("unix", os.Getenv(turns.SocketVariable))
	if err != nil {
		return 1
	}
	hello, act := turns.Hello{Protocol: 1, Facts: map[string]string{"gpu": "toy"}}, map[string]string{}
	for _, c := range cases {
		f := strings.Split(c, ":")
		calls, _ := strconv.Atoi(f[2])
		hello.Cases, act[f[0]] = append(hello.Cases, turns.Listing{Name: f[0], Twin: f[1], Calls: calls}), f[3]
	}
	trace, _ := os.OpenFile(os.Getenv("NOTES")+"/turns", os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	in, out := json.NewDecoder(conn), json.NewEncoder(conn)
	for err = out.Encode(hello); err == nil; {
		var r turns.Request
		if in.Decode(&r) != nil {
			break
		}
		fmt.Fprintf(trace, "%s,%d,%v,%v,%s\n", r.Case, r.Calls, r.CPU != nil, r.Counts, os.Getenv("PERFBOT_COMMIT"))
		ns, _ := strconv.ParseFloat(act[r.Case], 64)
		reply := turns.Reply{Values: map[string]float64{"ns": ns, "steps/s": 5}}
		switch act[r.Case] {
		case "skip":
			reply = turns.Reply{Skip: "no device"}
		case "error":
			reply = turns.Reply{Error: "bad status"}
		case "crash":
			return 7
		case "hang":
			time.Sleep(time.Hour)
		case "garble":
			fmt.Fprintln(conn, `{"values":{"ns":NaN}}`)
		}
		if r.Counts && reply.Values != nil {
			reply.Values["runtime-calls/op"] = 2
		}
		err = out.Encode(reply)
	}
	return 0
}

func player(cases string) string {
	self, _ := os.Executable()
	return "exec " + proc.Quote(self) + " play " + cases
}

func TestTurns(t *testing.T) {
	p := newProject(t)
	p.suite.Run, p.suite.Aliases = ". ./run", map[string]string{"former": "a"}
	base := p.commit("run", player("former:c:500:100 c::500:60 slow::1:10000000 auto:::1000 gone::1:1 bad::1:1"))
	head := p.commit("run", player("a:c:900:110 c::500:60 slow::1:10000000 auto:::2000 bad::1:error off::1:skip"))
	m := p.measure(Job{Base: base, Head: head})

	a := samplesOf(t, m, "a", "ns")
	equal(t, a.Twin, "c")
	equal(t, a.Pairs, []bench.Pair{{InTurns: true, Base: slices.Repeat([]float64{100}, 20), Head: slices.Repeat([]float64{110}, 20)}})
	equal(t, len(samplesOf(t, m, "slow", "ns").Pairs[0].Head), 4)
	equal(t, samplesOf(t, m, "gone", "ns").Pairs[0].Head, nil)
	equal(t, samplesOf(t, m, "a", "steps/s").Better, bench.HigherIsBetter)
	counts := samplesOf(t, m, "a", "runtime-calls/op")
	equal(t, counts.Exact && counts.Better == bench.LowerIsBetter, true)
	equal(t, counts.Pairs[0].Head, []float64{2})
	equal(t, m.HeadMissing, []bench.Missing{{Name: "bad", Failed: true, Reason: "bad status"}, {Name: "off", Reason: "no device"}})
	equal(t, m.Facts[bench.FactGPU], "toy")

	taken := map[string]int{}
	var group []string
	for _, turn := range p.note("turns") {
		taken[turn]++
		if strings.Contains(turn, ",500,true,false,") && !strings.HasPrefix(turn, "auto") {
			group = append(group, turn)
		}
	}
	equal(t, taken["former,500,true,false,"+base], 21) // with the warm-up
	equal(t, taken["a,500,true,true,"+head], 1)
	equal(t, taken["auto,500,true,true,"+base], 1) // sized by the slower side
	orders := map[string]bool{}
	for round := range slices.Chunk(group, 4) {
		orders[strings.Join(round, " ")] = true
		equal(t, len(slices.Compact(slices.Sorted(slices.Values(round)))), 4)
	}
	// Only the order of the case and its twin varies: the sides alternate.
	equal(t, len(orders), 2)
	for i := 1; i < len(group); i++ {
		equal(t, strings.HasSuffix(group[i], base), strings.HasSuffix(group[i-1], head))
	}
}

func TestOnlyTakesTheTwinAlongAndNothingElse(t *testing.T) {
	p := newProject(t)
	p.suite.Run = player("a:c:1:9 b:c:1:crash c::1:5")
	head := p.commit()
	equal(t, namesIn(p.measure(Job{Base: head, Only: []string{"a"}})), []string{"a", "c"})
}

func TestOnlyOneSideTakesTurns(t *testing.T) {
	p := newProject(t)
	p.suite.Run = ". ./run"
	base := p.commit("run", "echo BenchmarkA 1 100 ns/op")
	head := p.commit("run", player("BenchmarkA::1:110"))
	for _, pair := range samplesOf(t, p.measure(Job{Base: base, Head: head, To: 2}), "BenchmarkA", "ns").Pairs {
		if pair.InTurns || pair.Base[0] != 100 || pair.Head[0] != 110 {
			t.Errorf("%+v", pair)
		}
	}
	equal(t, strings.Split(p.note("turns")[0], ",")[2], "false") // not pinned
}

func TestFaultInATurnBlamesItsOwnSide(t *testing.T) {
	for act, cause := range map[string]string{"crash": `"a", exited with status 7`, "hang": "timed out after", "garble": "broke the interleaving protocol"} {
		t.Run(act, func(t *testing.T) {
			p := newProject(t)
			if p.suite.Run = ". ./run"; act == "hang" {
				p.suite.Timeout = time.Second
			}
			base, head := p.commit("run", player("a::1:"+act)), p.commit("run", player("a::1:5"))
			_, err := p.try(Job{Base: base, Head: head})
			e := failsWith[*SideError](t, err, cause)
			equal(t, e.Commit, base)
			equal(t, e.Hung, act == "hang")
		})
	}
}

func TestBinaryMeasuresItself(t *testing.T) {
	w, err := New(Options{Dir: t.TempDir()}).Open(t.Context(), bench.Suite{Builtin: true, Layouts: 48, Env: map[string]string{"NOTES": t.TempDir()}}, nil)
	check(t, err)
	defer w.Close()
	m, err := w.Measure(t.Context(), Job{Base: w.Head(), Head: w.Head(), To: 2})
	check(t, err)
	equal(t, samplesOf(t, m, "own", "ns").Pairs[1].Layout, 0)
	commits, err := w.Commits(t.Context(), w.Head())
	check(t, err)
	if len(w.Head()) != 40 || !strings.Contains(commits[0].Subject, "binary") || !w.Has(t.Context(), w.Head()) {
		t.Errorf("%+v", commits)
	}
}
