package redact

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// Marker replaces each occurrence of a secret.
	Marker = "[redacted]"
	// MinLength is the length in bytes of the shortest secret that a Set holds.
	// A shorter one would match inside most words.
	MinLength = 4
)

// Set is a set of secrets, each with its common encodings. It only grows, and
// is safe for concurrent use. A nil *Set is empty and ignores additions.
type Set struct {
	mutex    sync.RWMutex
	patterns []string
}

// New returns a Set of secrets.
func New(secrets ...string) *Set {
	s := &Set{}
	s.Add(secrets...)
	return s
}

// Add adds secrets, without their surrounding whitespace, and the credentials
// of any URL in them.
func (s *Set) Add(secrets ...string) {
	if s == nil {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, secret := range slices.Concat(secrets, FindURLSecrets(strings.Join(secrets, " "))) {
		for _, pattern := range listEncodings(strings.TrimSpace(secret)) {
			if !slices.Contains(s.patterns, pattern) {
				s.patterns = append(s.patterns, pattern)
			}
		}
	}
}

// getPatterns returns a snapshot: Add only appends.
func (s *Set) getPatterns() []string {
	if s == nil {
		return nil
	}
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	return s.patterns
}

// Redact returns text with each secret replaced by [Marker]. Overlapping
// secrets become one marker, so no part of either remains.
func (s *Set) Redact(text string) string {
	redacted, _ := replaceMatches(s.getPatterns(), text, 0, len(text))
	return redacted
}

var singleWord = regexp.MustCompile(`^[A-Za-z]{1,11}$`)

// RedactName is Redact for the name or unit that identifies a series. It keeps
// a secret that is one short word: a password such as "postgres" occurs in names
// by coincidence, and replacing it would restart those series. Posts and pages
// still redact it.
func (s *Set) RedactName(name string) string {
	if s.Redact(name) == name {
		return name
	}
	patterns := slices.DeleteFunc(slices.Clone(s.getPatterns()), singleWord.MatchString)
	redacted, _ := replaceMatches(patterns, name, 0, len(name))
	return redacted
}

// match is the byte range of one occurrence of a pattern.
type match struct{ start, end int }

// findMatches returns every occurrence, overlapping ones too, ordered by start.
func findMatches(patterns []string, text string) (matches []match) {
	for _, pattern := range patterns {
		for start := 0; ; start++ {
			offset := strings.Index(text[start:], pattern)
			if offset < 0 {
				break
			}
			start += offset
			matches = append(matches, match{start, start + len(pattern)})
		}
	}
	slices.SortFunc(matches, func(a, b match) int { return cmp.Compare(a.start, b.start) })
	return matches
}

// replaceMatches redacts text[offset:limit]; an earlier marker covers the bytes
// before offset. end exceeds limit if a match that starts before limit does.
func replaceMatches(patterns []string, text string, offset, limit int) (redacted string, end int) {
	var output strings.Builder
	for _, m := range findMatches(patterns, text) {
		if m.start >= limit {
			break
		}
		if m.start >= offset {
			output.WriteString(text[offset:m.start] + Marker)
		}
		offset = max(offset, m.end)
	}
	end = max(offset, limit)
	return output.String() + text[offset:end], end
}
