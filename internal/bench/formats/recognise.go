package formats

import (
	"bytes"
	"errors"
	"regexp"
	"slices"

	"github.com/perfbot/perfbot/internal/bench"
)

// A jsonFormat is recognised by how it starts and by having all of its marks.
type jsonFormat struct {
	name  string
	start *regexp.Regexp
	marks []mark
	read  func(*document) ([]bench.Output, error)
}

// A mark is a member's name at a depth; the document's own members have depth 1.
type mark struct {
	depth int
	name  string
}

const deepestMark, longestMark = 3, len("machine_info")

var anObject, anArray = regexp.MustCompile(`^\{`), regexp.MustCompile(`^\[`)

// jsonFormats are tried in order. Bencher's has no fixed name at the top, so it
// comes last.
var jsonFormats = []jsonFormat{
	{"Google Benchmark", anObject, []mark{{1, "benchmarks"}, {1, "context"}}, single(readGoogleBenchmark)},
	{"pytest-benchmark", anObject, []mark{{1, "benchmarks"}, {1, "machine_info"}}, single(readPytest)},
	{"pyperf", anObject, []mark{{1, "benchmarks"}, {3, "runs"}}, single(readPyperf)},
	{"NVBench", anObject, []mark{{1, "benchmarks"}, {3, "states"}}, single(readNVBench)},
	// A program that registers no benchmark has no states.
	{"NVBench", anObject, []mark{{1, "benchmarks"}, {1, "devices"}, {1, "meta"}}, single(readNVBench)},
	{"asv", anObject, []mark{{1, "results"}, {1, "commit_hash"}}, single(readASV)},
	{"hyperfine", anObject, []mark{{1, "results"}, {3, "command"}, {3, "mean"}}, single(readHyperfine)},
	{"hyperfine", anObject, []mark{{1, "results"}, {3, "command"}, {3, "measurements"}}, single(readHyperfine)},
	{"data.js", anObject, []mark{{1, "entries"}, {1, "lastUpdate"}}, readDataJS},
	{"github-action-benchmark", anArray, []mark{{2, "name"}, {2, "unit"}, {2, "value"}}, single(readCustom)},
	{"Bencher Metric Format", bmfShape, []mark{{3, "value"}}, single(readBMF)},
	{"Bencher Metric Format", bmfVersion1Shape, []mark{{3, "measures"}}, single(readBMF)},
}

var goEventMark = mark{1, "Action"}

// wantedMarks are the names that a scan notes, by depth and length. A map is
// slow to ask about every member.
var wantedMarks [deepestMark + 1][longestMark + 1][]string

func init() {
	marks := []mark{goEventMark}
	for _, format := range jsonFormats {
		marks = append(marks, format.marks...)
	}
	for _, m := range marks {
		wanted := &wantedMarks[m.depth][len(m.name)]
		*wanted = append(*wanted, m.name)
	}
}

// single adapts the reader of a format that holds one run.
func single(read func(*document, *collector) error) func(*document) ([]bench.Output, error) {
	return func(doc *document) ([]bench.Output, error) {
		c := newCollector()
		if err := read(doc, c); err != nil {
			return nil, err
		}
		return []bench.Output{c.output()}, nil
	}
}

func recognise(doc *document) *jsonFormat {
	lacks := func(m mark) bool { return !slices.Contains(doc.marks, m) }
	for i, format := range jsonFormats {
		if !slices.ContainsFunc(format.marks, lacks) && format.start.Match(doc.text) {
			return &jsonFormats[i]
		}
	}
	return nil
}

// A passage is text outside any document.
type passage struct {
	text        []byte
	linesBefore int
}

// contents is an input taken apart.
type contents struct {
	documents []*document
	between   []passage // the text around them
	goEvents  bool      // all of it is from go test -json
	flaw      error     // the first fault in JSON of no known format
}

var goEventAction = regexp.MustCompile(`"Action": ?"(start|run|output|build-output|pass|fail|skip)"`)

// findDocuments picks the JSON documents of known formats out of text that may
// hold logs too, some of them JSON. It passes over the text once.
func findDocuments(text []byte) (contents, error) {
	var found contents
	taken, lines := 0, 0
	for start := nextOpening(text, 0); start < len(text); {
		doc, length, err := scanDocument(text[start:])
		if slices.Contains(doc.marks, goEventMark) && goEventAction.Match(doc.text) {
			return contents{goEvents: true}, nil
		}
		if doc.before = text[:start]; !isMemberValue(doc.before) {
			doc.format = recognise(doc)
		}
		end := start + length
		switch {
		case err == nil && doc.format != nil:
			if last := len(found.documents) - 1; last >= 0 && doc.extends(found.documents[last]) {
				found.documents = found.documents[:last]
			}
			found.documents = append(found.documents, doc)
			found.between = append(found.between, passage{text[taken:start], lines})
			taken, lines = end, lines+bytes.Count(text[taken:end], []byte("\n"))
		case err == nil:
		case doc.format != nil || !errors.Is(err, errNotJSON):
			return contents{}, doc.faultAt(length, err)
		case found.flaw == nil:
			found.flaw = doc.faultAt(length, err)
		}
		start = nextOpening(text, end)
	}
	found.between = append(found.between, passage{text[taken:], lines})
	return found, nil
}

// extends reports whether d repeats an earlier document and adds to it, as
// hyperfine does after each command when it exports to /dev/stdout.
func (d *document) extends(earlier *document) bool {
	repeats := bytes.HasPrefix(d.text, bytes.TrimRight(earlier.text, "]}"+jsonSpace))
	return d.format.name == "hyperfine" && repeats && len(d.text) > len(earlier.text)
}

// nextOpening returns where the next object, or array of objects, seems to start.
func nextOpening(text []byte, from int) int {
	for {
		brace := bytes.IndexByte(text[from:], '{')
		if brace < 0 {
			return len(text)
		}
		brace += from
		if rest := bytes.TrimLeft(text[brace+1:], jsonSpace); len(rest) > 0 && rest[0] != '"' {
			from = brace + 1
			continue
		}
		if before := bytes.TrimRight(text[from:brace], jsonSpace); bytes.HasSuffix(before, []byte("[")) {
			return from + len(before) - 1
		}
		return brace
	}
}

// isMemberValue tells a piece of a damaged document from a document, by the
// text before it.
func isMemberValue(before []byte) bool {
	return bytes.HasSuffix(bytes.TrimRight(before, jsonSpace), []byte(`":`))
}
