package config

import "github.com/perfbot/perfbot/internal/bench"

// harnessKeys have an effect only together with `harness`.
var harnessKeys = []string{"benchmarks", "args", "build_args", "twins"}

func readHarness(t *table) bench.Harness {
	harness := bench.Harness{
		Name:       parsed(t, "harness", "", oneOf(bench.HarnessNames...)),
		Benchmarks: list(t, "benchmarks", anyText),
		Args:       list(t, "args", anyText),
		BuildArgs:  list(t, "build_args", anyText),
		Twins:      t.text("twins", ""),
	}
	if harness.Name == bench.HarnessPyperf {
		t.require("benchmarks", "the scripts that create a pyperf.Runner")
	} else if harness.Name != "" && t.has("twins") {
		t.fail("twins", "needs harness = %q", bench.HarnessPyperf)
	}
	return harness
}
