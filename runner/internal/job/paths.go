package job

import (
	"path/filepath"
	"strings"

	"github.com/perfbot/perfbot/internal/redact"
)

// placeholders stand in benchmark names for what differs between two builds.
var placeholders = []string{"$PERFBOT_CHECKOUT", "$PERFBOT_BENCHMARKS", "$PERFBOT_BUILD", "$PERFBOT_BUILD_ID", "$PERFBOT_HOME", "$PERFBOT_COMMIT"}

// normalizeName replaces the build's paths and commit in a benchmark's name,
// which would otherwise start a new series with every build.
func (b Build) normalizeName(name string) string {
	// The cache entry's name also survives in a relative path, or where a tool has replaced the slashes.
	values := []string{b.Checkout(), b.Benchmarks(), b.Dir, filepath.Base(filepath.Dir(b.Dir)), b.SandboxHome, b.Commit}
	for i, value := range values {
		if len(value) >= minReplacedBytes {
			name = strings.ReplaceAll(name, value, placeholders[i])
		}
	}
	return name
}

// minReplacedBytes is less than the length of any real path or hash, and more than a coincidence.
const minReplacedBytes = 16

// normalizeName is [Build.normalizeName] with the suite's secrets redacted too.
func (c *command) normalizeName(name string) string {
	return c.job.redactor.RedactName(c.build.normalizeName(name))
}

// hasPlaceholder reports whether name was normalized, so that no program knows it.
func hasPlaceholder(name string) bool {
	return strings.Contains(name, "$PERFBOT_") || strings.Contains(name, redact.Marker)
}
