package job

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/internal/harness"
	"github.com/perfbot/perfbot/runner/internal/source"
)

// names applies a suite's aliases and twins, and knows which benchmarks are selected.
type names struct {
	suite bench.Suite
	// only is nil when all are selected.
	only map[string]bool
	// run adds the configured twins and former names to only.
	run     map[string]bool
	include *regexp.Regexp
	twins   map[bench.Key]string
}

// qualifier ends the name of a benchmark's second time, as in "copy (gpu)".
var qualifier = regexp.MustCompile(` \([^()]*\)$`)

func newNames(suite bench.Suite, only []string) names {
	n := names{suite: suite, twins: map[bench.Key]string{}, include: regexp.MustCompile(bench.JoinPatterns(suite.Include))}
	if only != nil {
		n.only = map[string]bool{}
		for _, name := range only {
			n.only[name] = true
		}
	}
	n.run = n.toRun()
	return n
}

func removeQualifier(name string) string { return qualifier.ReplaceAllString(name, "") }

// isSelected reports whether a benchmark's results were asked for.
func (n names) isSelected(name string) bool {
	if n.only != nil {
		return n.only[name]
	}
	return len(n.suite.Include) == 0 || n.include.MatchString(name) || n.include.MatchString(removeQualifier(name))
}

// isRun reports whether a benchmark is selected, or is needed by one that is.
func (n names) isRun(name string) bool {
	return n.isSelected(name) || n.run[name] || n.only != nil && n.run[removeQualifier(name)]
}

// present follows aliases to a benchmark's present name. A former name stays
// as it is while the side that reports it also has the newer one.
func (n names) present(name string, sideHas map[string]bool) string {
	for range len(n.suite.Aliases) { // bounded, in case they form a circle
		newer, ok := n.alias(name)
		if !ok || sideHas[newer] {
			break
		}
		name = newer
	}
	return name
}

func (n names) alias(name string) (string, bool) {
	for _, suffix := range []string{"", bench.TwinSuffix, qualifier.FindString(name)} {
		if stem, cut := strings.CutSuffix(name, suffix); cut && n.suite.Aliases[stem] != "" {
			return n.suite.Aliases[stem] + suffix, true
		}
	}
	return "", false
}

// twin returns a metric's twin: the one that the config names, or else reported.
func (n names) twin(key bench.Key, reported string) string {
	configured, known := n.twins[key]
	if !known { // matching every override again for each process would be slow
		configured = n.suite.PolicyFor(key).Twin
		n.twins[key] = configured
	}
	if configured != "" && configured != key.Name {
		return configured
	}
	return reported
}

// toRun returns the selected benchmarks and their configured twins, by every
// name under which a program may know them.
func (n names) toRun() map[string]bool {
	run := map[string]bool{}
	for name := range n.only {
		for _, name := range []string{name, n.twin(bench.Key{Name: name, Unit: bench.Nanoseconds}, name)} {
			run[name], run[removeQualifier(name)] = true, true
			if n.suite.TwinResults != "" {
				run[strings.TrimSuffix(name, bench.TwinSuffix)] = true
			}
		}
	}
	for former := range n.suite.Aliases {
		if run[n.present(former, nil)] {
			run[former] = true
		}
	}
	return run
}

// onlyFile is the content of $PERFBOT_ONLY.
func (n names) onlyFile() []byte {
	return []byte(strings.Join(slices.Sorted(maps.Keys(n.run)), "\n") + "\n")
}

// filters are the variables that hold the selected benchmarks as a regular
// expression for `go test -bench` and for Google Benchmark.
func (n names) filters() []string {
	var goFunctions, googleNames []string
	for name := range n.run {
		goFunctions = append(goFunctions, source.GoFunction(name))
		// Google Benchmark matches the name without what a run appends to it.
		stem, _, _ := strings.Cut(name, " ")
		googleNames = append(googleNames, stem)
	}
	return []string{
		"PERFBOT_GO_FILTER=" + anyOf(goFunctions, "$"),
		"PERFBOT_GBENCH_FILTER=" + anyOf(googleNames, "($|[/ ])"),
	}
}

// anyOf falls back on matching everything, which is only slower, when a list
// is too long for a variable.
func anyOf(texts []string, end string) string {
	slices.Sort(texts)
	var quoted []string
	for _, text := range slices.Compact(texts) {
		if text != "" {
			quoted = append(quoted, harness.EscapeExtended(text))
		}
	}
	if joined := strings.Join(quoted, "|"); joined != "" && len(joined) < 16<<10 {
		return "^(" + joined + ")" + end
	}
	return "."
}
