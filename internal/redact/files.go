package redact

import (
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileBytes bounds the size of a secret file.
const MaxFileBytes = 1 << 20

// AddFiles adds the content of each regular file, decoded by its byte order
// mark. It skips a file that it cannot read: whatever needs that secret reports
// the error, and a secret that perfbot cannot read is not passed on.
func (s *Set) AddFiles(paths ...string) {
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue // reading a pipe would consume it
		}
		file, err := os.Open(path)
		if err != nil {
			continue
		}
		content, _ := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), MaxFileBytes))
		file.Close()
		s.Add(string(content))
	}
}
