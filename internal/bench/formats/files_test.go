package formats

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfbot/perfbot/internal/bench"
)

func asvResult(machine, environment string, day int) string {
	return fmt.Sprintf(`{"commit_hash": "aaaaaa%d", "date": %d, "env_name": %q, "params": {"machine": %q},
		"result_columns": ["result"], "results": {"m.track_wait": [[%[1]d]]}}`, day, day*86400_000, environment, machine)
}

func asvFolder(t *testing.T) string {
	return writeFiles(t, map[string]string{
		"benchmarks.json":           `{"m.track_wait": {"unit": "ms", "timeout": Infinity}, "version": 2}`,
		"secret-a/machine.json":     `{"machine": "secret-a", "cpu": "Test CPU"}`,
		"secret-a/z.json":           asvResult("secret-a", "py311", 1),
		"secret-a/y.json":           asvResult("secret-a", "py312", 3),
		"secret-a/x.json":           asvResult("secret-a", "existing-py_secret_bin_python", 4),
		"secret-a/not-built.json":   `{"commit_hash": "bbbbbbb", "results": {}}`,
		"secret-a/notes.txt":        "not results",
		"secret-b/machine.json":     `{"machine": "secret-b", "cpu": "Test CPU"}`,
		"secret-b/z.json":           asvResult("secret-b", "py311", 2),
		".git/hooks/something.json": "{}",
	})
}

func TestASVFolder(t *testing.T) {
	outputs, err := ReadFile(asvFolder(t))
	if err != nil || len(outputs) != 5 || !strings.HasSuffix(outputs[0].Missing[0].Name, "not-built.json") {
		t.Fatal(err, render(outputs))
	}
	outputs = outputs[1:]
	series := map[string]bool{}
	for i, out := range outputs {
		result := out.Results[0]
		series[out.Facts.Hardware()+result.Name] = true
		if out.Commit != fmt.Sprint("aaaaaa", i+1) || result.Unit != bench.Nanoseconds || result.Values[0] != float64(i+1)*1e6 ||
			!strings.HasPrefix(out.Facts.Hardware(), "Test CPU") {
			t.Errorf("output %d is %s", i, render(outputs[i:i+1]))
		}
	}
	if len(series) != 4 || strings.Contains(render(outputs), "secret") {
		t.Errorf("machines or environments mix, or are named:\n%s", render(outputs))
	}
}

func TestLoneASVFileReadsAsInItsFolder(t *testing.T) {
	folder := asvFolder(t)
	all, err := ReadFile(folder)
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Join(folder, "secret-a"))
	if lone, err := ReadFile("z.json"); err != nil || render(lone) != render(all[1:2]) {
		t.Error(err, render(lone))
	}
	if _, err := ReadFile("machine.json"); !errors.Is(err, ErrNoResults) {
		t.Errorf("machine.json: %v", err)
	}
}

func TestErrorsNameTheFile(t *testing.T) {
	for name, spoil := range map[string]int64{"secret-b/z.json": 40, "benchmarks.json": 10, "secret-a/y.json": maxBytes + 1} {
		folder := asvFolder(t)
		path := filepath.Join(folder, name)
		if err := os.Truncate(path, spoil); err != nil {
			t.Fatal(err)
		}
		if outputs, err := ReadFile(folder); outputs != nil || !strings.Contains(fmt.Sprint(err), path) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestLinkBesideAResultIsNotFollowed(t *testing.T) {
	folder := asvFolder(t)
	if err := os.Symlink("../benchmarks.json", filepath.Join(folder, "secret-a", "benchmarks.json")); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadFile(filepath.Join(folder, "secret-a", "z.json")); !strings.Contains(fmt.Sprint(err), "not a plain file") {
		t.Error(err)
	}
}
