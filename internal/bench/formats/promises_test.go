package formats

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
)

// checkPromises checks what holds for every Output, whatever the input.
func checkPromises(t testing.TB, outputs []bench.Output) {
	t.Helper()
	for _, out := range outputs {
		if isEmpty(out) {
			t.Error("an Output names no benchmark")
		}
		keys := map[bench.Key]bool{}
		for _, result := range out.Results {
			if keys[result.Key] || result.Name == "" || len(result.Values) == 0 {
				t.Errorf("repeated, nameless or empty result %+v", result)
			}
			keys[result.Key] = true
			for _, value := range result.Values {
				if math.IsNaN(value) || math.IsInf(value, 0) || value < 0 && result.Unit == bench.Nanoseconds {
					t.Errorf("%v has the value %v", result.Key, value)
				}
			}
		}
	}
}

// lineNumber differs between the forms in which one output can arrive.
var lineNumber = regexp.MustCompile(`^line \d+`)

// render writes everything in outputs as text, a line for each thing.
func render(outputs []bench.Output) string {
	var text strings.Builder
	for _, out := range outputs {
		fmt.Fprintf(&text, "run commit=%q time=%s %v\n", out.Commit, out.Time.Format(time.RFC3339), out.Facts)
		if !out.CommitTime.IsZero() {
			fmt.Fprintf(&text, "  committed %s\n", out.CommitTime.Format(time.RFC3339))
		}
		for _, r := range out.Results {
			fmt.Fprintf(&text, "  %s = %.6g %s better=%s", r.Name, r.Values, r.Unit, r.Better)
			if r.Exact {
				text.WriteString(" exact")
			}
			if r.Version != "" {
				text.WriteString(" version=" + r.Version)
			}
			text.WriteString("\n")
		}
		for _, m := range out.Missing {
			fmt.Fprintf(&text, "  %s: failed=%t %q\n", m.Name, m.Failed, lineNumber.ReplaceAllString(m.Reason, "line N"))
		}
	}
	return text.String()
}

func contentsOf(t testing.TB, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// writeFiles makes a folder that holds the files, by relative path.
func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	folder := t.TempDir()
	for name, text := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}
