package formats

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// fewFigures matches up to three fields, of which the first starts as a number does.
var fewFigures = regexp.MustCompile(`^\s+-?\d\S*(\s+\S+){0,2}$`)

// resemblesResult takes a line that is neither readable nor sure to be meant as a
// result, such as "BenchmarkA 41.5 ms", but not hyperfine's "Benchmark 1: make".
func resemblesResult(name, rest []byte) bool {
	return len(name) > len(goPrefix) && name[len(name)-1] != ':' && fewFigures.Match(rest)
}

var gluedUnit = regexp.MustCompile(`^-?[\d.]+\pL`)

// whyUnreadable explains what follows a name on a line that is no result.
func whyUnreadable(rest []byte) string {
	count, pairs := cutField(rest)
	first, _ := cutField(pairs)
	switch {
	case !startsAsNumber(count):
		return "no readable numbers follow its name"
	case !isCount(count) && startsAsNumber(first):
		return fmt.Sprintf("the iteration count %.40q is not a whole number", count)
	case !isCount(count) || len(first) > 0 && !startsAsNumber(first):
		return `the iteration count is missing: write it after the name, as in "BenchmarkA 1 41.5 ms/op"`
	}
	for {
		number, rest := cutField(pairs)
		unit, rest := cutField(rest)
		_, err := strconv.ParseFloat(string(number), 64)
		switch {
		case len(number) == 0:
			return "no value follows the iteration count"
		case bytes.Contains(number, []byte(",")):
			return fmt.Sprintf("the value %.40q has a comma: write a decimal point, and no thousands separator", number)
		case err != nil && gluedUnit.Match(number):
			return fmt.Sprintf("%.40q needs a space between the value and its unit", number)
		case err != nil:
			return fmt.Sprintf("the value %.40q is not a number", number)
		case len(unit) == 0 || isCount(unit):
			return fmt.Sprintf("the value %.40q has no unit", number)
		}
		pairs = rest
	}
}

func startsAsNumber(field []byte) bool {
	field = bytes.TrimLeft(field, "+-.")
	return len(field) > 0 && isCount(field[:1])
}

// isCutShort judges a last line that has no newline. A script may print a whole
// result so; a cut one ends before its unit does.
func (g *goText) isCutShort(line []byte) bool {
	name, rest := g.cutName(bytes.TrimRight(line, " "))
	if name == nil {
		return len(g.series) > 0 && bytes.HasPrefix(goPrefix, line)
	}
	if !g.parseMeasures(rest) {
		begun := len(g.series) > 0 && len(rest) == 0 || promisesNumbers(rest) || resemblesResult(name, rest)
		return begun && !bytes.HasSuffix(rest, []byte("/op"))
	}
	// The testing package puts a tab before each further value, and none after the last.
	if bytes.HasSuffix(rest, []byte("\t")) {
		return true
	}
	last := string(g.measures[len(g.measures)-1].unit)
	if _, seen := g.units[last]; seen {
		return false
	}
	known := slices.AppendSeq([]string{"ns/op", "MB/s", "B/op", "allocs/op", "ms", "us", "µs"}, maps.Keys(g.units))
	return strings.HasSuffix(last, "/") || strings.HasSuffix(last, "/o") ||
		slices.ContainsFunc(known, func(unit string) bool { return unit != last && strings.HasPrefix(unit, last) })
}
