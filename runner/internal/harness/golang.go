package harness

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
)

func init() {
	adapters[bench.HarnessGo] = adapter{
		steps:       map[string]func(*Context) error{StepBuild: buildGo, StepVersions: listGoVersions, StepRun: runGo, StepRelink: relinkGo, stepGoTool: runGoTool},
		interleaves: true, reportsCrashes: true,
	}
}

var (
	// goNativeHeader starts the results of a binary that timed its benchmarks itself.
	goNativeHeader = regexp.MustCompile(`(?ms)^goos: .*^pkg: .*\d ns/op`)
	// goFailureLine ends the output of a binary that ran to its end with failures.
	goFailureLine = regexp.MustCompile(`(?m)^FAIL$`)
)

// runGo runs each package's test binary in the package's directory, as `go test` does.
func runGo(c *Context) error {
	build, err := loadGoBuild(c)
	if err != nil {
		return err
	}
	var errs []error
	for index, p := range build.Packages {
		filter := getGoBenchmarkFilter(c, p)
		if filter == "" {
			continue
		}
		args := append([]string{"-test.run=^$", "-test.bench=" + filter, "-test.benchtime=50ms", "-test.benchmem"}, getGoTestArgs(c.Args)...)
		output, err := runGoBinary(getGoBinaryPath(c, index), p.Dir, args)
		if goNativeHeader.MatchString(output) {
			err = errors.Join(err, os.WriteFile(filepath.Join(os.Getenv(ResultsVariable), strconv.Itoa(index)+".txt"), []byte(output), 0o644))
		} else if build.Overlay != "" && goFailureLine.MatchString(output) {
			err = nil // each failure was offered to perfbot, which may not have selected it
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

var goTestFlag = regexp.MustCompile(`^--?((?:short|cpu|count|skip|bench|benchmem|benchtime|run|timeout|v)(?:=.*)?)$`)

// getGoTestArgs gives the flags of `go test` the prefix that a test binary needs.
func getGoTestArgs(args []string) (converted []string) {
	for _, arg := range args {
		converted = append(converted, goTestFlag.ReplaceAllString(arg, "-test.$1"))
	}
	return converted
}

var goProcessorSuffix = regexp.MustCompile(`-\d+$`)

// maxGoFilterBytes stays below the kernel's limit of 128 KiB on one argument.
const maxGoFilterBytes = 64 << 10

// getGoBenchmarkFilter returns the value of -test.bench that selects a package's
// benchmarks, or "" if none is selected.
func getGoBenchmarkFilter(c *Context, p goPackage) string {
	if c.Only == nil && c.includePatterns == nil {
		return "."
	}
	var alternatives []string
	for _, function := range p.Functions {
		if c.Only == nil && slices.ContainsFunc(c.includePatterns, func(pattern string) bool {
			return canMatchGoFunction(pattern, function) || canMatchGoFunction(pattern, p.ImportPath+" "+function)
		}) {
			alternatives = append(alternatives, "^"+function+"$")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Only)) {
		name, isInPackage := strings.CutPrefix(name, p.ImportPath+" ")
		if !isInPackage || strings.Contains(name, " ") { // a space starts a second metric's qualifier
			continue
		}
		// The GOMAXPROCS suffix is indistinguishable from the end of a name such as "size-64".
		levels := strings.Split(regexp.QuoteMeta(goProcessorSuffix.ReplaceAllString(name, "")), "/")
		alternatives = append(alternatives, "^"+strings.Join(levels, "$/^")+`(-\d+)?$`)
	}
	if filter := strings.Join(alternatives, "|"); len(filter) <= maxGoFilterBytes {
		return filter
	}
	return "."
}

// canMatchGoFunction reports whether an `include` pattern can match the name of a
// function, or that name followed by a sub-benchmark's or by a suffix.
func canMatchGoFunction(pattern, name string) bool {
	literal, _, hasWildcard := strings.Cut(pattern, "*")
	if rest, found := strings.CutPrefix(literal, name); found {
		return rest == "" || strings.ContainsAny(rest[:1], "/- ")
	}
	return hasWildcard && strings.HasPrefix(name, literal)
}
