package redact

import (
	"io"
	"strings"
)

// NewWriter returns a writer that redacts a stream, however it is split into
// writes. It buffers only a suffix that may be the start of a secret, which
// Close flushes; Close leaves output open. It is not safe for concurrent use.
func (s *Set) NewWriter(output io.Writer) io.WriteCloser { return &writer{set: s, output: output} }

type writer struct {
	set     *Set
	output  io.Writer
	pending string
	// redactedLength counts the leading bytes of pending that a written marker covers.
	redactedLength int
}

func (w *writer) Write(data []byte) (int, error) {
	patterns := w.set.getPatterns()
	if len(patterns) == 0 {
		return w.output.Write(data)
	}
	w.pending += string(data)
	if err := w.flushPrefix(patterns, findPartialMatch(patterns, w.pending)); err != nil {
		return 0, err
	}
	return len(data), nil
}

func (w *writer) Close() error { return w.flushPrefix(w.set.getPatterns(), len(w.pending)) }

func (w *writer) flushPrefix(patterns []string, length int) error {
	redacted, end := replaceMatches(patterns, w.pending, w.redactedLength, length)
	w.pending, w.redactedLength = w.pending[length:], end-length
	if redacted == "" {
		return nil
	}
	_, err := io.WriteString(w.output, redacted)
	return err
}

// findPartialMatch returns the index of the longest suffix of text that is a
// proper prefix of a pattern, or len(text).
func findPartialMatch(patterns []string, text string) int {
	first := len(text)
	for _, pattern := range patterns {
		for index := max(0, len(text)-len(pattern)+1); index < first; index++ {
			if strings.HasPrefix(pattern, text[index:]) {
				first = index
			}
		}
	}
	return first
}
