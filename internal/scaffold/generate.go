package scaffold

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/config"
)

// The values of Result.Harness that are not in bench.HarnessNames.
const (
	// HarnessBuiltin is perfbot's own suite.
	HarnessBuiltin = "builtin"
	// HarnessUnknown is a skeleton that loads, but fails to run until it is edited.
	HarnessUnknown = "unknown"
)

// Options are the input of GenerateConfig.
type Options struct {
	// Repo is a path or git URL. BenchRepo, if set, holds the benchmarks.
	Repo, BenchRepo string
	// Harness, if set, is the only one of bench.HarnessNames to look for.
	Harness string
}

// Result is a config for one repository.
type Result struct {
	Harness string
	// Config is commented TOML. Its paths are absolute, so it can be saved anywhere.
	Config []byte
	// Notes are sentences for the user: what was inferred, and what is left to do.
	Notes []string
}

var ownModule = regexp.MustCompile(`(?m)^module github\.com/perfbot/perfbot\s*$`)

// GenerateConfig returns a config for the benchmarks at the repository's HEAD.
func GenerateConfig(ctx context.Context, options Options) (Result, error) {
	if options.Harness != "" && !slices.Contains(bench.HarnessNames, options.Harness) {
		return Result{}, fmt.Errorf("unknown harness %q; expected one of %s", options.Harness, strings.Join(bench.HarnessNames, ", "))
	}
	code, err := openRepository(ctx, options.Repo)
	if err != nil {
		return Result{}, err
	}
	defer code.close()
	p, notes := project{code, code}, code.notes
	file := configFile{Repo: code.source, Origin: code.origin, Branch: code.branch, Submodules: slices.Contains(code.files, ".gitmodules")}
	if code.origin != "" {
		notes = append(notes, fmt.Sprintf("It watches the branch %q of this clone, which moves only when you commit or pull. To see what others push, set repo to %s.", code.branch, code.origin))
	}
	name := getSuiteName(code.source)
	if file.DataDir, err = getDataDirectory(name, code.source); err != nil {
		return Result{}, err
	}
	if options.BenchRepo != "" {
		if p.benchmarks, err = openRepository(ctx, options.BenchRepo); err != nil {
			return Result{}, err
		}
		defer p.benchmarks.close()
		file.BenchRepo, file.BenchBranch = p.benchmarks.source, p.benchmarks.branch
		notes = append(notes, p.benchmarks.notes...)
	}
	if !p.hasBenchRepo() && options.Harness == "" && ownModule.MatchString(code.read("go.mod")) {
		file.Harness, file.Suites, name = HarnessBuiltin, make([]suite, 1), config.Builtin(code.source).Name
	} else {
		file.Harness, file.Suites = detectSuites(p, options.Harness)
	}
	if err := errors.Join(code.err, p.benchmarks.err); err != nil {
		return Result{}, err
	}
	if options.Harness != "" && file.Harness == HarnessUnknown {
		return Result{}, fmt.Errorf("found no %s benchmarks that perfbot can build in %q", options.Harness, p.benchmarks.source)
	}
	assignNames(file.Suites, name)
	for _, s := range file.Suites {
		notes = append(notes, s.notes...)
	}
	text, err := file.render()
	return Result{Harness: file.Harness, Config: text, Notes: notes}, err
}

// assignNames names a single suite after the repository, and several after their directories.
func assignNames(suites []suite, repositoryName string) {
	useCounts := map[string]int{}
	for i := range suites {
		name := repositoryName
		if len(suites) > 1 && suites[i].Dir != "." {
			name = getSuiteName(suites[i].Dir)
		}
		if useCounts[name]++; useCounts[name] > 1 {
			name = fmt.Sprintf("%.50s-%d", name, i+1)
		}
		suites[i].Name = name
	}
}

// getDataDirectory returns a distinct directory for each repository, also if two share a name.
func getDataDirectory(name, repo string) (string, error) {
	shared, err := config.DefaultDataDir()
	sum := sha256.Sum256([]byte(repo))
	dir := fmt.Sprintf("%s-%s-%x", shared, name, sum[:3])
	if home, _ := os.UserHomeDir(); home != "" && strings.HasPrefix(dir, home+"/") {
		dir = "~" + strings.TrimPrefix(dir, home)
	}
	return dir, err
}

var unsafeInName = regexp.MustCompile(`[^\w.-]+`)

func getSuiteName(source string) string {
	base := path.Base(strings.TrimSuffix(strings.TrimRight(source, "/"), ".git"))
	base = base[strings.LastIndex(base, ":")+1:]
	name, err := config.CheckName(strings.Trim(unsafeInName.ReplaceAllString(base, "-"), "._-"))
	if err != nil {
		return "benchmarks"
	}
	return name
}
