package config

import (
	"slices"
	"strings"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
)

// CheckName returns name if it can name a suite or target: it is then safe in
// a path, a URL and a command line.
var CheckName = matching(`^[A-Za-z0-9][\w.-]{0,63}$`,
	"a name of up to 64 letters, digits, dots, dashes and underscores that starts with a letter or digit")

var (
	parseBranch    = matching(`^[^-\x00-\x20~^:?*\[\\][^\x00-\x20~^:?*\[\\]*$`, "the name of one branch")
	parseModule    = matching(`^[\pL_][\pL\pN_]*(\.[\pL_][\pL\pN_]*)*$`, `a module's name as "import" takes it`)
	parseVariable  = matching(`^[A-Za-z_]\w*$`, "the name of an environment variable")
	parsePartition = matching(`^\w[\w.,-]*$`, "the name of a Slurm partition")
	parseGPU       = matching(`^\w[\w.-]*$`, `a Slurm GPU type such as "h100", or "any"`)
)

func defaultSuite() bench.Suite {
	return bench.Suite{
		Schedule:     defaultSchedule,
		Timeout:      30 * time.Minute,
		BuildTimeout: time.Hour,
		Budget:       2 * time.Hour,
		Defaults:     bench.Policy{Threshold: DefaultThreshold},
		Targets:      []bench.Target{{}},
	}
}

// Builtin returns perfbot's own CUDA suite for a repository of this project or,
// if repo is empty, for the binding that the running binary carries.
func Builtin(repo string) bench.Suite {
	s := defaultSuite()
	s.Name, s.Repo, s.Builtin = "cudaffi", repo, true
	s.Budget, s.Timeout = 3*time.Minute, 10*time.Minute
	s.Overrides = []bench.Override{
		// These take under a nanosecond, so one cycle more is no news.
		{Match: bench.Glob("* from context"), Threshold: 2},
		// A pair takes seconds, and telling 3% would use up the night.
		{Match: bench.Glob("build time *"), Threshold: 0.15},
	}
	if repo == "" {
		s.Name = "cudaffi-carried"
	}
	return s
}

func readSuites(root *table, schedule string) []bench.Suite {
	var suites []bench.Suite
	names := map[string]bool{}
	for _, t := range root.tables("suite") {
		s := readSuite(t, schedule)
		claimName(t, names, s.Name)
		suites = append(suites, s)
	}
	return suites
}

// claimName ignores letter case, as some file systems and people do.
func claimName(t *table, taken map[string]bool, name string) {
	if taken[strings.ToLower(name)] {
		t.fail("name", "%q is used twice; give each its own name", name)
	}
	taken[strings.ToLower(name)] = true
}

func readSuite(t *table, schedule string) bench.Suite {
	s := defaultSuite()
	s.Repo = t.repo("repo")
	if t.flag("builtin", false) {
		s = Builtin(s.Repo)
	}
	checkSuiteKeys(t, s)
	s.Name = parsed(t, "name", s.Name, CheckName)
	s.Schedule = parsed(t, "schedule", schedule, parseSchedule)
	s.Timeout = quantity(t, "timeout", s.Timeout, ParseDuration)
	s.BuildTimeout = quantity(t, "build_timeout", s.BuildTimeout, ParseDuration)
	s.Budget = quantity(t, "budget", s.Budget, ParseDuration)
	readSources(t, &s)
	readRecipe(t, &s)
	readIsolation(t, &s)
	readPolicies(t, &s)
	if targets := readTargets(t); len(targets) > 0 {
		s.Targets = targets
	}
	return s
}

// checkSuiteKeys refuses keys that are missing, or that would have no effect.
func checkSuiteKeys(t *table, s bench.Suite) {
	refuse := func(reason string, keys ...string) {
		for _, key := range keys {
			if t.has(key) {
				t.fail(key, "%s", reason)
			}
		}
	}
	if s.Builtin {
		refuse("the built-in suite has its own recipe; remove this key or builtin",
			"build", "run", "profile", "results", "twin_results", "dir", "imports", "bench_repo")
	} else {
		t.require("name", "the suite a short name")
		t.require("repo", "the git URL or path of the repository to watch")
	}
	switch {
	case s.Builtin:
		refuse("the built-in suite has its own recipe; remove this key or builtin", append(harnessKeys, "harness")...)
	case t.has("harness"):
		refuse("the harness supplies this; remove this key or harness", "run", "results", "twin_results", "layouts")
	default:
		refuse("needs harness", harnessKeys...)
		t.require("run", "the shell command that runs the benchmarks, or set harness")
	}
	if s.Builtin && !t.has("repo") {
		refuse("needs repo", "branch", "layouts", "pinned", "sources", "submodules", "repo_token_file")
	}
	if !t.has("bench_repo") {
		refuse("needs bench_repo", "bench_branch")
	}
	if !s.Builtin && !t.has("build") {
		refuse("needs a build command, which gets each layout in $PERFBOT_LAYOUT", "layouts")
	}
}

func (t *table) repo(key string) string {
	return parsed(t, key, "", func(text string) (string, error) { return NormalizeRepo(text, t.doc.dir) })
}

func readSources(t *table, s *bench.Suite) {
	s.Branch = parsed(t, "branch", "", parseBranch)
	s.RepoTokenFile = t.path("repo_token_file", "")
	s.Submodules = t.flag("submodules", false)
	s.BenchRepo = t.repo("bench_repo")
	s.BenchBranch = parsed(t, "bench_branch", "", parseBranch)
	s.Pinned = list(t, "pinned", insideCheckout)
	s.Sources = list(t, "sources", anyText)
	if slices.Contains(s.Pinned, ".") {
		t.fail("pinned", "pinning the whole checkout would compare the head with itself; name the benchmarks' paths")
	}
}

func readRecipe(t *table, s *bench.Suite) {
	s.Build = t.text("build", "")
	s.Run = t.text("run", "")
	s.Harness = readHarness(t)
	s.Include = list(t, "include", anyText)
	s.Profile = t.text("profile", "")
	s.Versions = t.text("versions", "")
	s.Dir = parsed(t, "dir", "", insideCheckout)
	s.Results = parsed(t, "results", "", belowDir(s.Dir))
	s.TwinResults = parsed(t, "twin_results", "", belowDir(s.Dir))
	s.Imports = list(t, "imports", parseModule)
	s.Layouts = int(t.number("layouts", int64(s.Layouts), 0, 1000))
	readEnv(t, s)
}

func readIsolation(t *table, s *bench.Suite) {
	s.Trusted = t.flag("trusted", false)
	s.Sandbox = bench.SandboxLimits{
		MemoryBytes: quantity(t, "sandbox_memory", 0, parseSize),
		// The upper bound is Linux's PID_MAX_LIMIT.
		ProcessCount: t.number("sandbox_processes", 0, 1, 1<<22),
		DiskBytes:    quantity(t, "sandbox_disk", 0, parseSize),
	}
}

func readPolicies(t *table, s *bench.Suite) {
	s.Defaults = readLimits(t, s.Defaults)
	for _, pattern := range list(t, "ignore", anyText) {
		s.Overrides = append(s.Overrides, bench.Override{Match: bench.Glob(pattern), Pattern: pattern, Ignore: true})
	}
	for _, b := range t.tables("benchmark") {
		b.require("match", "a benchmark's name, in which * matches any text")
		match := b.text("match", "")
		policy := readLimits(b, bench.Policy{})
		policy.Ignore = b.flag("ignore", false)
		policy.Better = parsed(b, "better", bench.UnknownDirection, oneOf(bench.LowerIsBetter, bench.HigherIsBetter))
		policy.Twin = b.text("twin", "")
		s.Overrides = append(s.Overrides, bench.Override{Match: bench.Glob(match), Pattern: match, Unit: b.text("unit", ""), Policy: policy})
		readAlias(b, s, match)
	}
}

func readLimits(t *table, fallback bench.Policy) bench.Policy {
	return bench.Policy{
		Threshold:      quantity(t, "threshold", fallback.Threshold, ParseThreshold),
		OverheadBudget: float64(quantity(t, "overhead_budget", 0, ParseDuration)),
	}
}

func readAlias(t *table, s *bench.Suite, name string) {
	former := t.text("was", "")
	switch {
	case former == "":
	case strings.Contains(name, "*"):
		t.fail("was", "needs match to be one benchmark's whole name, with no *")
	case former == name:
		t.fail("was", "is the same as match; give the benchmark's former name")
	case s.Aliases[former] != "":
		t.fail("was", "%q is already the former name of %q", former, s.Aliases[former])
	case s.Aliases == nil:
		s.Aliases = map[string]string{former: name}
	default:
		s.Aliases[former] = name
	}
}

func readTargets(suite *table) []bench.Target {
	var targets []bench.Target
	names := map[string]bool{}
	for _, t := range suite.tables("target") {
		t.require("name", "this kind of node a short name")
		target := bench.Target{
			Name:         parsed(t, "name", "", CheckName),
			Partition:    parsed(t, "partition", "", parsePartition),
			GPU:          parsed(t, "gpu", "", parseGPU),
			QueueTimeout: quantity(t, "queue_timeout", 6*time.Hour, ParseDuration),
		}
		claimName(t, names, target.Name)
		targets = append(targets, target)
	}
	return targets
}
