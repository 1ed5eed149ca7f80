package formats

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
)

// goText reads Go's benchmark text a line at a time. x/perf/benchfmt would not
// do: it loses the result of a benchmark that prints, and sees no failures.
//
// A benchmark is named "PACKAGE BenchmarkName/sub-N", or without "PACKAGE " if
// no "pkg:" line gave one. The GOMAXPROCS suffix stays, since it cannot be told
// from the end of a name such as "size-64".
type goText struct {
	*collector
	pkg       string
	columns   map[goName][]goColumn
	unitNotes map[string]string // from "Unit" lines, by "UNIT KEY"
	measures  []goMeasure       // of the current line
	waiting   string            // a name whose numbers have not come yet
	unread    string            // what to say if they never do
	lastLog   []byte
	outcomes  []bench.Missing // of this package, whose name may come later
	explain   bool            // the next log line is the last outcome's reason
}

type goName struct{ pkg, benchmark string }

// goColumn remembers where the values in one place on a line go.
type goColumn struct {
	unit   string
	series *series
	scale  float64
}

func newGoText(c *collector, unitNotes map[string]string) *goText {
	return &goText{collector: c, columns: map[goName][]goColumn{}, unitNotes: unitNotes}
}

func readGoText(parts []passage) (bench.Output, error) {
	g := newGoText(newCollector(), map[string]string{})
	for _, part := range parts {
		g.lineNumber = part.linesBefore
		if err := g.lines(part.text); err != nil {
			return bench.Output{}, err
		}
	}
	g.endPackage()
	g.applyUnitNotes()
	return g.output(), nil
}

func (g *goText) lines(text []byte) error {
	for line := range bytes.Lines(plainText(text)) {
		g.lineNumber++
		if line[len(line)-1] != '\n' && g.isCutShort(line) {
			return fmt.Errorf("line %d: %w", g.lineNumber, errTruncated)
		}
		g.line(line)
	}
	return nil
}

func (g *goText) line(line []byte) {
	line = bytes.TrimRight(line, " \r\n")
	if g.result(line) || g.outcome(line) {
		return
	}
	switch key, rest := cutField(line); {
	case len(key) == 0:
	case isBlank(line[0]):
		g.log(bytes.TrimSpace(line))
	default:
		g.header(string(key), string(bytes.TrimSpace(rest)))
	}
}

// result takes a line that holds a benchmark's name, its numbers or both.
func (g *goText) result(line []byte) bool {
	name, rest := g.cutName(line)
	if name == nil {
		if g.waiting == "" || !g.parseLateMeasures(line) {
			return false
		}
		g.record([]byte(g.waiting))
		g.waiting = ""
		return true
	}
	g.lastLog, g.explain = nil, false
	if g.parseMeasures(rest) || g.parseLateMeasures(bytes.TrimLeft(rest, " \t")) {
		g.giveUpWaiting()
		g.record(name)
	} else if promisesNumbers(rest) {
		g.giveUpWaiting()
		g.waiting, g.unread = string(name), g.located(whyUnreadable(rest))
		g.outcome(rest)
	} else if resemblesResult(name, rest) {
		// It may be a log line, so it does not undo the benchmark's other results.
		g.outcomes = append(g.outcomes, bench.Missing{Name: string(name), Reason: g.located(whyUnreadable(rest))})
	}
	return true
}

func (g *goText) record(name []byte) {
	columns := g.columns[goName{g.pkg, string(name)}]
	if !sameUnits(columns, g.measures) {
		columns = g.newColumns(string(name))
		g.columns[goName{g.pkg, string(name)}] = columns
	}
	for i, column := range columns {
		g.append(column.series, g.measures[i].value*column.scale)
	}
}

func (g *goText) newColumns(name string) []goColumn {
	name = g.fullName(name)
	columns := make([]goColumn, len(g.measures))
	taken := map[*series]bool{}
	for i, measure := range g.measures {
		columns[i].unit = string(measure.unit)
		s, scale := g.find(name, columns[i].unit)
		if taken[s] { // by "ns/op", when this is a custom metric in "ms"
			s, scale = g.find(qualify(name, columns[i].unit), columns[i].unit)
		}
		columns[i].series, columns[i].scale, taken[s] = s, scale, true
	}
	return columns
}

func (g *goText) fullName(name string) string {
	if g.pkg == "" {
		return name
	}
	return g.pkg + " " + name
}

// outcome takes a "--- FAIL" or "--- SKIP" line.
func (g *goText) outcome(line []byte) bool {
	rest, found := bytes.CutPrefix(bytes.TrimLeft(line, " \t"), []byte("--- "))
	if !found {
		return false
	}
	verdict, rest := cutField(rest)
	name, _ := cutField(rest)
	failed := string(verdict) == "FAIL:"
	if g.explain = isGoBenchmark(name) && (failed || string(verdict) == "SKIP:"); !g.explain {
		return true
	}
	if strings.HasPrefix(g.waiting, string(name)) {
		name, g.waiting = []byte(g.waiting), ""
	}
	// With -v the log comes before the verdict, and otherwise after it.
	g.outcomes = append(g.outcomes, bench.Missing{Name: string(name), Failed: failed, Reason: string(g.lastLog)})
	g.lastLog = nil
	return true
}

func (g *goText) log(text []byte) {
	if g.explain {
		g.outcomes[len(g.outcomes)-1].Reason, g.explain = string(text), false
		return
	}
	g.lastLog = text
}

func (g *goText) header(key, value string) {
	switch key {
	case "pkg:":
		if g.pkg != "" {
			g.endPackage()
		}
		g.pkg = clampName(value)
	case "cpu:":
		// Once results have begun, this is a benchmark printing "cpu: 93%".
		if len(g.series) == 0 && g.waiting == "" {
			g.fact(bench.FactCPU, value)
		}
	case "Unit":
		unit, notes := cutField([]byte(value))
		for note := range strings.FieldsSeq(string(notes)) {
			name, setting, _ := strings.Cut(note, "=")
			g.unitNotes[string(unit)+" "+name] = setting
		}
	case "ok", "FAIL":
		if match := goSummary.FindStringSubmatch(value); match != nil {
			g.summary(match[1], key == "FAIL", match[2])
		}
	}
}

// summary takes the line with which "go test" ends a package.
func (g *goText) summary(pkg string, failed bool, cause string) {
	g.giveUpWaiting()
	for _, outcome := range g.outcomes {
		failed = failed && !outcome.Failed // already accounted for
	}
	if failed {
		g.fail(pkg, cmp.Or(cause, "go test failed outside any benchmark's result"))
	}
	g.pkg = cmp.Or(g.pkg, pkg)
	g.endPackage()
}

func (g *goText) giveUpWaiting() {
	if g.waiting != "" {
		g.outcomes = append(g.outcomes, bench.Missing{Name: g.waiting, Failed: true, Reason: g.unread})
		g.waiting = ""
	}
}

func (g *goText) endPackage() {
	g.giveUpWaiting()
	for _, outcome := range g.outcomes {
		outcome.Name = g.fullName(outcome.Name)
		g.miss(outcome)
	}
	g.pkg, g.outcomes, g.explain, g.lastLog = "", nil, false, nil
}

// applyUnitNotes comes last, since a "Unit" line holds wherever it stands.
func (g *goText) applyUnitNotes() {
	if len(g.unitNotes) == 0 {
		return
	}
	for _, s := range g.series {
		switch better := bench.Direction(g.unitNotes[s.statedUnit+" better"]); better {
		case bench.LowerIsBetter, bench.HigherIsBetter:
			s.Better = better
		}
		if assume := g.unitNotes[s.statedUnit+" assume"]; assume != "" {
			s.Exact = assume == "exact"
		}
	}
}
