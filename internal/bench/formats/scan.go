package formats

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const jsonSpace = " \t\r\n"

var (
	errNotJSON = errors.New("not valid JSON; if a benchmark prints into it, have the tool write its results to a file")
	errTooDeep = fmt.Errorf("JSON nested more than the limit of %d levels", maxNesting)
)

// unremarkable are the bytes that a scan passes over, outside strings.
var unremarkable = func() (set [256]bool) {
	for _, c := range jsonSpace + ",+-.0123456789" {
		set[c] = true
	}
	return set
}()

// A document is one JSON value within an input.
type document struct {
	text       []byte
	before     []byte // the input up to text
	marks      []mark
	nonFinite  [][]byte // the parts of text that spell NaN or an infinity
	format     *jsonFormat
	near       *neighbours
	unreadDate string // a recorded date that could not be read
}

// scanDocument finds the end of the JSON value that text starts with, and its
// marks. A JSON decoder cannot, since Python and C++ write a bare NaN. It checks
// only enough syntax to tell JSON from a log. With an error, length is where
// the fault lies.
func scanDocument(text []byte) (doc *document, length int, err error) {
	doc = &document{}
	defer func() { doc.text = text[:length] }()
	depth := 0
	var lastString []byte
	for i := 0; i < len(text); i++ {
		if unremarkable[text[i]] {
			continue
		}
		switch text[i] {
		case '"':
			end := stringEnd(text, i+1)
			if end < len(text) && text[end] != '"' {
				return doc, end, errNotJSON
			}
			lastString, i = text[i+1:end], end
		case ':':
			doc.note(depth, lastString)
		case '{', '[':
			if depth++; depth > maxNesting {
				return doc, i, errTooDeep
			}
		case '}', ']':
			if depth--; depth <= 0 {
				return doc, i + 1, nil
			}
		default:
			end, ok := doc.word(text, i)
			if !ok && end < len(text) {
				return doc, i, errNotJSON
			}
			i = end - 1
		}
	}
	return doc, len(text), errTruncated
}

// stringEnd returns the index of the closing quote, or else of the line's end.
func stringEnd(text []byte, i int) int {
	for ; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"', '\n':
			return i
		}
	}
	return len(text)
}

func (d *document) note(depth int, name []byte) {
	if depth > deepestMark || len(name) > longestMark {
		return
	}
	for _, wanted := range wantedMarks[depth][len(name)] {
		if m := (mark{depth, wanted}); wanted == string(name) && !slices.Contains(d.marks, m) {
			d.marks = append(d.marks, m)
		}
	}
}

// word takes the letters at start, and reports whether JSON may hold them.
func (d *document) word(text []byte, start int) (end int, ok bool) {
	for end = start; end < len(text) && 'a' <= text[end]|0x20 && text[end]|0x20 <= 'z'; end++ {
	}
	switch word := text[start:end]; string(word) {
	case "e", "E", "true", "false", "null":
		return end, true
	case "NaN", "Infinity", "nan", "inf":
		if start > 0 && strings.IndexByte("+-", text[start-1]) >= 0 {
			start--
		}
		d.nonFinite = append(d.nonFinite, text[start:end])
		return end, true
	}
	return end, false
}

// quoteNonFinite makes the document standard JSON, in place.
func (d *document) quoteNonFinite() {
	for _, word := range d.nonFinite {
		copy(word, bytes.Repeat([]byte(" "), len(word)))
		copy(word, nonFiniteJSON)
	}
}
