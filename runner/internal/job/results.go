package job

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/bench/formats"
	"github.com/perfbot/perfbot/runner/internal/harness"
	"github.com/perfbot/perfbot/runner/internal/proc"
)

// readResults reads what a whole process printed or wrote, under present names.
func (s *side) readResults() (out bench.Output, err error) {
	suite := s.job.Suite
	if s.stdout != nil {
		var outputs []bench.Output
		if outputs, err = formats.Read(s.stdout.Reader()); err == nil {
			out = s.job.names.mergeReports(s.newReports("standard output", outputs))
		}
	} else {
		out, err = s.readFiles(suite.Results)
	}
	if err != nil || suite.TwinResults == "" {
		return out, err
	}
	twins, err := s.readFiles(suite.TwinResults)
	if errors.Is(err, formats.ErrNoResults) && s.job.Only != nil {
		return out, nil // none of the wanted benchmarks has a twin
	}
	return withTwins(out, twins), err
}

// readFiles reads the files that match pattern. While any has results, one that is
// empty or invalid becomes a failed benchmark with the file's name.
func (s *side) readFiles(pattern string) (bench.Output, error) {
	var reports []report
	var unreadable []bench.Missing
	var firstErr error
	var size int64
	for _, file := range s.resultFiles(pattern) {
		if info, err := os.Stat(file); err == nil {
			if size += info.Size(); size > proc.MaxOutput {
				return bench.Output{}, fmt.Errorf("%q holds more than 256 MB", pattern)
			}
		}
		source := s.getFileLabel(file)
		outputs, err := formats.ReadFresh(file)
		reports, firstErr = append(reports, s.newReports(source, outputs)...), cmp.Or(firstErr, err)
		// A program that has none of the selected benchmarks rightly reports none.
		if err != nil && (s.job.Only == nil || !errors.Is(err, formats.ErrNoResults)) {
			unreadable = append(unreadable, bench.Missing{Name: source, Failed: true, Reason: strings.ReplaceAll(err.Error(), file, source)})
		}
	}
	if len(reports) == 0 {
		return bench.Output{}, cmp.Or(firstErr, error(noFile(pattern)))
	}
	merged := s.job.names.mergeReports(reports)
	merged.Missing = append(merged.Missing, unreadable...)
	s.hasUnreadableResults = s.hasUnreadableResults || unreadable != nil
	return merged, nil
}

// getFileLabel names a result file in the same way for every build and process.
func (c *command) getFileLabel(file string) string {
	if directory, isSet := proc.Lookup(c.env, harness.ResultsVariable); isSet {
		file = strings.TrimPrefix(file, directory+"/")
	}
	return c.normalizeName(strings.TrimPrefix(file, c.dir()+"/"))
}

type noFile string

func (n noFile) Error() string      { return fmt.Sprintf("it wrote no file that matches %q", string(n)) }
func (noFile) Is(target error) bool { return target == formats.ErrNoResults }

// A backslash goes in a class, since doublestar does not unescape one in a pattern's fixed start.
var globEscaper = strings.NewReplacer(`\`, `[\\]`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `{`, `\{`, `}`, `\}`)

// resultFiles finds the plain files that match pattern. Twins' files are left
// out of a wider pattern for the results.
func (s *side) resultFiles(pattern string) (files []string) {
	twins := map[string]bool{}
	if other := s.job.Suite.TwinResults; other != "" && other != pattern {
		for _, file := range s.resultFiles(other) {
			twins[file] = true
		}
	}
	literal := make([]string, len(s.env))
	for i, entry := range s.env {
		literal[i] = globEscaper.Replace(entry)
	}
	if pattern = proc.Expand(pattern, literal); !filepath.IsAbs(pattern) {
		pattern = filepath.Join(globEscaper.Replace(s.dir()), pattern)
	}
	// What matches is deleted, so "**" keeps out of links, .git and virtual environments.
	var options []doublestar.GlobOption
	recursive := strings.Contains(pattern, "**")
	if recursive {
		options = append(options, doublestar.WithNoFollow(), doublestar.WithNoHidden())
	}
	confined := recursive || s.build.SandboxHome != ""
	matches, _ := doublestar.FilepathGlob(pattern, options...)
	slices.Sort(matches)
	for _, file := range slices.Compact(matches) {
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && !twins[file] && !s.job.policy.IsHidden(file) && (!confined || s.inBuild(file)) {
			files = append(files, file)
		}
	}
	return files
}

// inBuild keeps a symbolic link, such as a stranger's, from having the job, which
// is outside the sandbox, read or delete a file of the host.
func (s *side) inBuild(file string) bool {
	// Only the parent is resolved: it is perfbot's own, and may lie behind a link.
	parent, err := filepath.EvalSymlinks(filepath.Dir(s.build.Dir))
	if err != nil {
		return false
	}
	root := filepath.Join(parent, filepath.Base(s.build.Dir))
	for _, path := range []string{file, filepath.Dir(file)} {
		if resolved, err := filepath.EvalSymlinks(path); err != nil || !strings.HasPrefix(resolved+"/", root+"/") {
			return false
		}
	}
	return true
}

func (s *side) removeStaleResults() error {
	for _, pattern := range []string{s.job.Suite.Results, s.job.Suite.TwinResults} {
		if pattern == "" {
			continue
		}
		for _, file := range s.resultFiles(pattern) {
			if err := os.Remove(file); err != nil {
				return s.fail(fmt.Errorf("has old results that cannot be removed: %w", err))
			}
		}
	}
	return nil
}

// withTwins adds twins to out, each as the twin of its namesake.
func withTwins(out, twins bench.Output) bench.Output {
	own := len(out.Results)
	has := map[string]bool{}
	for _, r := range twins.Results {
		has[r.Name] = true
		r.Name += bench.TwinSuffix
		out.Results = append(out.Results, r)
	}
	for i, r := range out.Results[:own] {
		if has[r.Name] {
			out.Results[i].Twin = r.Name + bench.TwinSuffix
		}
	}
	for _, m := range twins.Missing {
		m.Name += bench.TwinSuffix
		out.Missing = append(out.Missing, m)
	}
	return out
}
