package proc

import (
	"bytes"
	"slices"
	"strings"
)

const (
	// maxErrorLines counts the lines with an error and the line after each, which often has its location.
	maxErrorLines = 10
	maxLineBytes  = 2000
	// visibleTailLines is how far from the end a line can be and still be quoted in an issue.
	visibleTailLines = 25
)

// errorMarkers occur in the errors of compilers, linkers, build tools and test
// runners. Substrings keep up with a verbose process, which a regexp would not.
var errorMarkers = []string{
	"error:", "error[", "error #", "Error:", "ERROR:", "CMake Error", "Exception:", "fatal:", "panic:", "panicked at",
	"undefined reference", ": undefined:", "--- FAIL", "FAILED", "Segmentation fault",
}

// errorScanner keeps the first error lines of a stream.
type errorScanner struct {
	lines        []string
	partialLine  []byte
	followsError bool
}

func (s *errorScanner) scan(data []byte) {
	canSkip := !hasErrorMarker(data)
	for len(data) > 0 && len(s.lines) < maxErrorLines {
		piece, rest, isComplete := bytes.Cut(data, []byte("\n"))
		s.partialLine, data = append(s.partialLine, piece[:min(len(piece), maxLineBytes-len(s.partialLine))]...), rest
		if !isComplete {
			return
		}
		isError := hasErrorMarker(s.partialLine) && !bytes.Contains(s.partialLine, []byte("warning:"))
		if isError || s.followsError {
			s.lines = append(s.lines, strings.TrimRight(string(s.partialLine), "\r"))
		}
		s.partialLine, s.followsError = s.partialLine[:0], isError
		if canSkip && !isError { // only the unfinished last line can still become an error
			data = data[bytes.LastIndexByte(data, '\n')+1:]
		}
	}
}

func hasErrorMarker(text []byte) bool {
	return slices.ContainsFunc(errorMarkers, func(marker string) bool { return bytes.Contains(text, []byte(marker)) })
}

// GetExcerpt returns the head, the tail and then [Log.GetFirstErrors].
func (l *Log) GetExcerpt() string {
	if firstErrors := l.GetFirstErrors(); firstErrors != "" {
		return strings.TrimRight(l.String(), "\n") + "\n" + firstErrors
	}
	return l.String()
}

// GetFirstErrors returns the first error lines under a heading. It returns "" if
// there are none, or if they are near the end of the output anyway.
func (l *Log) GetFirstErrors() string {
	lines := strings.Split(l.String(), "\n")
	tail := strings.Join(lines[max(0, len(lines)-visibleTailLines):], "\n")
	l.mu.Lock()
	defer l.mu.Unlock()
	errorLines := strings.ToValidUTF8(strings.Join(l.errors.lines, "\n"), "\ufffd")
	if first, _, _ := strings.Cut(errorLines, "\n"); strings.Contains(tail, first) {
		return ""
	}
	return "[the first errors in this output]\n" + errorLines + "\n"
}
