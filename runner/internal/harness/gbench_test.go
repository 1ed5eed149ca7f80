package harness

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/perfbot/perfbot/runner/turns"
)

func TestGbenchFilterMatchesOnlyItsName(t *testing.T) {
	names := rapid.StringOfN(rapid.RuneFrom([]rune(`ab/-<>.[]{}()*+?|^$\ `)), 1, 6, -1)
	rapid.Check(t, func(t *rapid.T) {
		name, other := names.Draw(t, "name"), names.Draw(t, "other")
		filter := formatGbenchFilter(name)
		if expression := regexp.MustCompilePOSIX(filter); !expression.MatchString(name) || expression.MatchString(other) != (other == name) {
			t.Fatalf("filter %q is wrong for %q or %q", filter, name, other)
		}
		if escapes := strings.ReplaceAll(filter, `\\`, ""); strings.Contains(escapes, `\]`) || strings.Contains(escapes, `\}`) {
			t.Fatalf("std::regex::extended rejects %q", filter)
		}
	})
}

func TestConvertGbenchOutput(t *testing.T) {
	convert := func(rows ...string) (turns.Reply, error) {
		for i, members := range rows {
			rows[i] = fmt.Sprintf(`{"name": "b", "run_type": "iteration", "iterations": 1, "time_unit": "us", %s}`, members)
		}
		return convertGbenchOutput("b", []byte(`{"context": {"num_cpus": 1}, "benchmarks": [`+strings.Join(rows, ",")+`]}`))
	}
	reply, err := convert(`"real_time": 1, "gpu_ms/row": 2`, `"real_time": 3, "gpu_ms/row": 4`)
	if difference := cmp.Diff(turns.Reply{Values: map[string]float64{"ns": 2000, "gpu ns/row": 3e6}}, reply); err != nil || difference != "" {
		t.Errorf("two repetitions: error %v, reply (-expected +actual):\n%s", err, difference)
	}
	// No protocol unit gives the series "b (Seconds)", because units are read in lower case.
	if _, err := convert(`"real_time": 1, "Seconds": 2`); !errors.Is(err, errNeedsNativeRun) {
		t.Errorf("error = %v, expected %v", err, errNeedsNativeRun)
	}
}
