package bench

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Suite is the recipe for building and measuring one set of benchmarks, with
// every default filled in. docs/configuration.md describes each setting.
type Suite struct {
	Name string
	// Repo is a git URL or an absolute path. It may hold credentials, so it is
	// never posted or logged as it is.
	Repo string
	// Branch is empty for the repository's own default.
	Branch string
	// CallerDirectory is set by the commands that take revisions. If it is in a
	// clone of Repo, revisions are resolved there first.
	CallerDirectory string
	// RepoTokenFile holds the token for private repositories over HTTP(S).
	RepoTokenFile string
	Submodules    bool
	// Builtin marks perfbot's own CUDA suite. With no Repo, it measures the
	// binding that the running binary carries.
	Builtin  bool
	Schedule string

	// Build, Run, Profile and Versions are shell commands, run in Dir below
	// the checkout with Env added.
	Build, Run, Profile, Versions string
	Dir                           string
	Env                           map[string]string
	// SecretEnv holds the secret entries of `env`, which are not in Env. They
	// are never stored, put on a command line or passed to a pull request.
	SecretEnv map[string]Secret
	// Trusted allows the commands to run where secret files cannot be hidden from them.
	Trusted bool
	Sandbox SandboxLimits
	// Harness, if it has a name, supplies Run and the defaults of Build and Versions.
	Harness Harness
	// Include has the patterns of the benchmarks to measure; empty selects all.
	Include []string
	// Results is a file or glob to read instead of standard output.
	// TwinResults is another, whose benchmarks are twins of their namesakes.
	Results, TwinResults string
	// Imports are Python modules that must resolve inside the build's folder.
	Imports []string
	// Layouts is how many link orders a stage spreads its pairs over, or 0.
	Layouts int

	// BenchRepo holds the benchmarks when the watched repository does not.
	BenchRepo, BenchBranch string
	// Pinned are paths that both sides take from the night's head.
	Pinned []string
	// Sources are git pathspecs of the benchmarks' own source.
	Sources []string

	Timeout, BuildTimeout, Budget time.Duration
	// Defaults hold for every benchmark that no override matches.
	Defaults  Policy
	Overrides []Override
	// Aliases maps a benchmark's former name to its present one.
	Aliases map[string]string

	// Targets is never empty; the zero Target is this host.
	Targets []Target
}

// SandboxLimits cap the resources of a pull request's commands. A zero field
// selects the runner's default.
type SandboxLimits struct{ MemoryBytes, ProcessCount, DiskBytes int64 }

// Target is a kind of Slurm node to measure on, or this host if it has no name.
type Target struct {
	Name      string
	Partition string
	// GPU is a Slurm GPU type such as "h100", "any" for one of any type, or
	// empty to ask for none.
	GPU string
	// QueueTimeout bounds the wait for an allocation.
	QueueTimeout time.Duration
}

// Policy says how one benchmark is judged.
type Policy struct {
	// Threshold is the smallest change worth an issue, as a fraction.
	Threshold float64
	// OverheadBudget is the most that it may cost over its twin in ns, or 0.
	OverheadBudget float64
	Ignore         bool
	// Better and Twin replace what the results say, when set.
	Better Direction
	Twin   string
}

// Override sets the non-zero parts of its policy for the benchmarks it matches.
type Override struct {
	Match *regexp.Regexp
	// Pattern is Match as the user wrote it, or empty for one of perfbot's own.
	Pattern string
	// Unit restricts the override to one of a benchmark's metrics, when set.
	Unit string
	Policy
}

// PolicyFor merges the overrides that match a metric; later ones win.
func (s Suite) PolicyFor(key Key) Policy {
	policy := s.Defaults
	for _, o := range s.Overrides {
		if !o.Match.MatchString(key.Name) || o.Unit != "" && o.Unit != key.Unit {
			continue
		}
		policy = Policy{
			Threshold:      cmp.Or(o.Threshold, policy.Threshold),
			OverheadBudget: cmp.Or(o.OverheadBudget, policy.OverheadBudget),
			Ignore:         o.Ignore || policy.Ignore,
			Better:         cmp.Or(o.Better, policy.Better),
			Twin:           cmp.Or(o.Twin, policy.Twin),
		}
	}
	return policy
}

// Glob compiles a pattern for benchmark names, in which * matches any text and
// all else stands for itself, since names are full of brackets and slashes.
// A Go benchmark may be named without its package and GOMAXPROCS.
func Glob(pattern string) *regexp.Regexp {
	quoted := strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "?")), `\*`, ".*")
	if strings.HasPrefix(pattern, "Benchmark") {
		quoted = `(\S+ )?` + quoted + `(-\d+)?`
	}
	return regexp.MustCompile("(?s)^" + quoted + "$")
}

// FindSuite returns the suite with the given name.
func FindSuite(suites []Suite, name string) (Suite, bool) {
	i := slices.IndexFunc(suites, func(s Suite) bool { return s.Name == name })
	if i < 0 {
		return Suite{}, false
	}
	return suites[i], true
}
