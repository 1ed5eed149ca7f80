package formats

import (
	"bytes"
	"encoding/json/v2"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/perfbot/perfbot/internal/bench"
)

// goEvent is one line of go test -json.
type goEvent struct {
	Action, Package, Test, Output, FailedBuild string
}

// goStream is one package's text, which the events carry in pieces. Reading
// that text alone gives the same names as a run without -json.
type goStream struct {
	*goText
	partial []byte
	running bool
}

func (s *goStream) write(output string) {
	for piece := range strings.Lines(output) {
		if s.partial = append(s.partial, piece...); strings.HasSuffix(piece, "\n") {
			for line := range bytes.Lines(plainText(s.partial)) {
				s.line(line)
			}
			s.partial = nil // the text reader keeps parts of it
		}
	}
}

func (s *goStream) take(event goEvent) {
	switch {
	case event.Action == "output":
		s.write(event.Output)
	case event.Action == "start":
		s.running = true
	case event.Test == "" && (event.Action == "pass" || event.Action == "fail" || event.Action == "skip"):
		s.running = false
	}
	// The text also blames packages that merely waited for the broken one.
	if i, failed := s.missing[event.Package]; failed && event.FailedBuild != "" {
		broken, _, _ := strings.Cut(event.FailedBuild, " ")
		s.out.Missing[i].Reason = broken + " does not build"
	}
}

// An eventLine is a line of the input, decoded if it starts as JSON.
type eventLine struct {
	text   []byte
	isJSON bool
	event  goEvent
	err    error
}

// eventLines decodes ahead on another core, since that is most of the work.
func eventLines(text []byte) iter.Seq[eventLine] {
	return func(yield func(eventLine) bool) {
		var lines, ahead []eventLine
		for lines, text = decodeLines(nil, text); len(lines) > 0; lines, ahead = ahead, lines {
			var decoding sync.WaitGroup
			decoding.Go(func() { ahead, text = decodeLines(ahead[:0], text) })
			stopped := slices.ContainsFunc(lines, func(line eventLine) bool { return !yield(line) })
			if decoding.Wait(); stopped {
				return
			}
		}
	}
}

const linesAhead = 4096

// decodeLines appends the next linesAhead of them.
func decodeLines(lines []eventLine, text []byte) (_ []eventLine, rest []byte) {
	for line := range bytes.Lines(text) {
		lines, text = append(lines, eventLine{text: line, isJSON: bytes.HasPrefix(bytes.TrimSpace(line), []byte("{"))}), text[len(line):]
		if last := &lines[len(lines)-1]; last.isJSON {
			last.err = json.Unmarshal(line, &last.event)
		}
		if len(lines) == linesAhead {
			break
		}
	}
	return lines, text
}

func readGoJSON(text []byte) (bench.Output, error) {
	// Merged standard error holds the build failures of older versions of Go.
	plain := newGoText(newCollector(), map[string]string{})
	var streams []*goStream
	byPackage := map[string]*goStream{}
	for line := range eventLines(text) {
		plain.lineNumber++
		switch event := line.event; {
		case !line.isJSON:
			plain.line(line.text)
		case line.err == nil:
			if byPackage[event.Package] == nil {
				byPackage[event.Package] = &goStream{goText: newGoText(plain.collector, plain.unitNotes)}
				streams = append(streams, byPackage[event.Package])
			}
			byPackage[event.Package].take(event)
		case !bytes.HasSuffix(line.text, []byte("\n")):
			return bench.Output{}, errTruncated
		case bytes.Contains(line.text, []byte(`"Action"`)):
			return bench.Output{}, fmt.Errorf("line %d: damaged go test -json event: %w", plain.lineNumber, line.err)
		}
	}
	for _, stream := range streams {
		if stream.running {
			return bench.Output{}, errTruncated
		}
		stream.write("\n")
		stream.endPackage()
	}
	plain.endPackage()
	plain.applyUnitNotes()
	return plain.output(), nil
}
