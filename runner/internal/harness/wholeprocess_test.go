package harness

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/perfbot/perfbot/internal/bench/formats"
)

func TestWholeProgramFailsOnlyItself(t *testing.T) {
	const result, failure = `echo 'BenchmarkA 1 5 ns/op' >>"$1"; `, `echo '--- FAIL: BenchmarkB' >>"$1"; `
	for _, test := range []struct {
		script        string
		expectedNames []string
		expectError   bool
	}{
		{result, []string{"BenchmarkA"}, false},
		{`: >"$1"`, nil, false},
		{result + failure + "exit 1", []string{"BenchmarkA", "BenchmarkB failed: "}, false},
		{result + failure + "kill $$", []string{"BenchmarkA", "BenchmarkB failed: "}, true},
		{result + "exit 3", []string{"BenchmarkA", "sh failed: exit status 3"}, true},
		{`printf '{"meta": {}, "devices": [], "benchmarks": [' >"$1"; kill $$`, []string{"sh failed: ended by a signal"}, true},
		{`echo '{"meta": {"argv": ["empty"]}, "devices": [], "benchmarks": null}' >"$1"`, []string{"empty failed: the program ran no benchmark"}, false},
	} {
		directory := t.TempDir()
		resultPath := filepath.Join(directory, "result")
		err := runWholeProgram(exec.Command("sh", "-c", test.script, "sh", resultPath), resultPath)
		var names []string
		files, _ := filepath.Glob(filepath.Join(directory, "*"))
		for _, file := range files {
			outputs, err := formats.ReadFresh(file)
			if err != nil {
				t.Fatalf("%s: %v", test.script, err)
			}
			for _, r := range outputs[0].Results {
				names = append(names, r.Name)
			}
			for _, m := range outputs[0].Missing {
				names = append(names, fmt.Sprintf("%s failed: %s", m.Name, m.Reason))
			}
		}
		if (err != nil) != test.expectError || !slices.Equal(names, test.expectedNames) {
			t.Errorf("%s: got %q and the error %v", test.script, names, err)
		}
	}
}

func TestProgramsAreSelectedByNameSuffix(t *testing.T) {
	c := &Context{Only: map[string]bool{"base N=1 [fill]": true, "base N=1 [fill] (batch)": true, "crashes": true}}
	if names, isSelected := getSelectedNames(c, "/bin/fill"); !isSelected || !slices.Equal(names, []string{"base N=1"}) {
		t.Errorf("fill: got %q, %t", names, isSelected)
	}
	for program, expected := range map[string]bool{"/bin/crashes": true, "/bin/reduce": false} {
		if names, isSelected := getSelectedNames(c, program); isSelected != expected || names != nil {
			t.Errorf("%s: got %q, %t", program, names, isSelected)
		}
	}
}

func TestSuiteOptionsReplaceDefaults(t *testing.T) {
	actual := appendDefaultOptions([]string{"--a=5", "--b", "6"}, "--a", "1", "--b", "2", "--c", "3")
	if expected := []string{"--a=5", "--b", "6", "--c", "3"}; !slices.Equal(actual, expected) {
		t.Errorf("got %q", actual)
	}
}
