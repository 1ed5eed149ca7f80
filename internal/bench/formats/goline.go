package formats

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"unicode"
	"unicode/utf8"
)

// goSummary matches what follows "ok" or "FAIL" at the end of a package.
var goSummary = regexp.MustCompile(`^(\S+)\s+(?:\[(\w+ failed)\]|[\d.]+s|\(cached\))`)

var goPrefix = []byte("Benchmark")

// goMeasure is one value and unit of a result line.
type goMeasure struct {
	value float64
	unit  []byte
}

var colourCode = regexp.MustCompile("\x1b\\[[0-9;]*[mK]")

// plainText undoes what a terminal or a web page adds to text.
func plainText(text []byte) []byte {
	if bytes.IndexByte(text, '\x1b') >= 0 {
		text = colourCode.ReplaceAll(text, nil)
	}
	return replace(withNewlines(text), "\u00a0", " ")
}

// withNewlines ends every line with "\n" alone.
func withNewlines(text []byte) []byte { return replace(replace(text, "\r\n", "\n"), "\r", "\n") }

// replace copies text only if it has to.
func replace(text []byte, old, with string) []byte {
	if !bytes.Contains(text, []byte(old)) {
		return text
	}
	return bytes.ReplaceAll(text, []byte(old), []byte(with))
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func cutField(text []byte) (field, rest []byte) {
	start := 0
	for start < len(text) && isBlank(text[start]) {
		start++
	}
	end := start
	for end < len(text) && !isBlank(text[end]) {
		end++
	}
	return text[start:end], text[end:]
}

func isCount(field []byte) bool {
	return len(field) > 0 && !slices.ContainsFunc(field, func(c byte) bool { return c < '0' || c > '9' })
}

// isGoBenchmark applies the testing package's rule, which "Benchmarking" fails.
func isGoBenchmark(name []byte) bool {
	rest, found := bytes.CutPrefix(name, goPrefix)
	next, _ := utf8.DecodeRune(rest)
	return found && !unicode.IsLower(next)
}

// cutName returns a nil name unless the line starts a result. Output with no
// final newline may come first, if a tab shows that the testing package wrote
// the rest. That takes a package: a log that prefixes every line hides its
// "pkg:" lines, and equal names would pool.
func (g *goText) cutName(line []byte) (name, rest []byte) {
	start := bytes.Index(line, goPrefix)
	if start < 0 {
		return nil, nil
	}
	name, rest = cutField(line[start:])
	if start > 0 && (isBlank(line[0]) || isBlank(line[start-1]) && g.pkg == "" || !startsWithTab(rest)) {
		return nil, nil
	}
	// A script may print "Benchmarkparse", which the testing package would not run.
	if !isGoBenchmark(name) && !looksLikeNumbers(rest) {
		return nil, nil
	}
	return name, rest
}

func startsWithTab(text []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(text, " "), []byte("\t"))
}

// promisesNumbers tells what follows the name in an interrupted or damaged
// result from a sentence that happens to start with "Benchmark".
func promisesNumbers(rest []byte) bool {
	return startsWithTab(rest) || looksLikeNumbers(rest)
}

func looksLikeNumbers(rest []byte) bool {
	first, rest := cutField(rest)
	return startsAsNumber(first) && bytes.Contains(rest, []byte("/op"))
}

// parseMeasures reads "ITERATIONS VALUE UNIT..." into g.measures.
func (g *goText) parseMeasures(text []byte) bool {
	count, text := cutField(text)
	return isCount(count) && g.parsePairs(text)
}

// parseLateMeasures reads numbers that follow a benchmark's own output. The
// testing package puts a tab after the iteration count.
func (g *goText) parseLateMeasures(text []byte) bool {
	tab := bytes.IndexByte(text, '\t')
	return tab > 0 && isCount(text[tab-1:tab]) && g.parsePairs(text[tab:])
}

func (g *goText) parsePairs(text []byte) bool {
	g.measures = g.measures[:0]
	for {
		number, rest := cutField(text)
		if len(number) == 0 {
			return len(g.measures) > 0
		}
		unit, rest := cutField(rest)
		value, err := strconv.ParseFloat(string(number), 64)
		if err != nil || len(unit) == 0 || isCount(unit) {
			return false
		}
		g.measures, text = append(g.measures, goMeasure{value, unit}), rest
	}
}

func sameUnits(columns []goColumn, measures []goMeasure) bool {
	return slices.EqualFunc(columns, measures, func(c goColumn, m goMeasure) bool { return c.unit == string(m.unit) })
}
