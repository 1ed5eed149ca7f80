package scaffold

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
)

// project holds the repositories that a detector reads.
type project struct {
	code, benchmarks *repository
}

func (p project) hasBenchRepo() bool { return p.code != p.benchmarks }

// A detector recognises the benchmarks of one harness.
type detector struct {
	harness string
	// findFiles returns the files that define the benchmarks, shallowest first.
	findFiles func(benchmarks *repository) []string
	// generateSuites returns no suite if the adapter cannot build the project.
	generateSuites func(p project, files []string) []suite
}

// detectors are in order of precedence. Python comes first, since a binding's
// compiled benchmarks are usually its reference programs.
var detectors = []detector{
	{bench.HarnessASV, findASVConfigs, generateASVSuites},
	{bench.HarnessPytestBenchmark, findPytestFiles, generatePytestSuites},
	{bench.HarnessPyperf, findPyperfRunners, generatePyperfSuites},
	{bench.HarnessGo, findGoFiles, generateGoSuites},
	{bench.HarnessNVBench, findNVBenchFiles, generateCMakeSuites},
	{bench.HarnessGoogleBenchmark, findGoogleBenchmarkFiles, generateCMakeSuites},
	{bench.HarnessCriterion, findCriterionFiles, generateCriterionSuites},
	{bench.HarnessCatch2, findCatch2Files, generateCatch2Suites},
}

// detectSuites returns the suites of the first harness that fits, with notes on the others.
func detectSuites(p project, requestedHarness string) (harness string, suites []suite) {
	var notes []string
	filesByHarness := findBenchmarkFiles(p.benchmarks, requestedHarness)
	for _, d := range detectors {
		files := filesByHarness[d.harness]
		if len(files) == 0 {
			continue
		}
		switch generated := d.generateSuites(p, files); {
		case len(generated) == 0:
			notes = append(notes, fmt.Sprintf("%s has %s benchmarks in a project that perfbot cannot build unaided; they need a suite with its own build.", files[0], d.harness))
		case harness != "":
			notes = append(notes, fmt.Sprintf("%s has %s benchmarks too; 'perfbot init --dry-run --harness %[2]s' prints their suite.", files[0], d.harness))
		default:
			harness, suites = d.harness, generated
		}
	}
	if harness == "" {
		harness, suites = HarnessUnknown, make([]suite, 1)
		suites[0].addNote("No harness was recognised, so the config is a skeleton: fill in build and run. perfbot recognises %s.", strings.Join(bench.HarnessNames, ", "))
	}
	last := &suites[len(suites)-1]
	last.notes = append(last.notes, notes...)
	return harness, suites
}

var exampleDirectory = regexp.MustCompile(`(^|/)(examples?|docs?)/`)

// findBenchmarkFiles returns each harness's files. Examples count only if there are no others.
func findBenchmarkFiles(benchmarks *repository, requestedHarness string) map[string][]string {
	allFiles, nonExampleFiles := map[string][]string{}, map[string][]string{}
	for _, d := range detectors {
		if requestedHarness == "" || requestedHarness == d.harness {
			allFiles[d.harness] = d.findFiles(benchmarks)
			if files := slices.DeleteFunc(slices.Clone(allFiles[d.harness]), exampleDirectory.MatchString); len(files) > 0 {
				nonExampleFiles[d.harness] = files
			}
		}
	}
	if len(nonExampleFiles) == 0 {
		return allFiles
	}
	return nonExampleFiles
}
