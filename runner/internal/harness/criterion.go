package harness

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/perfbot/perfbot/internal/bench"
)

const criterionBuildFile = "criterion.json"

// criterionBuild is what StepBuild passes to the later steps.
type criterionBuild struct {
	Targets []cargoArtifact
	// Dependencies has the versions in Cargo.lock, by crate.
	Dependencies map[string][]string
}

// cargoArtifact is a message of cargo's --message-format=json.
type cargoArtifact struct {
	Executable   string `json:"executable"`
	ManifestPath string `json:"manifest_path"`
	Target       struct {
		Name string   `json:"name"`
		Kind []string `json:"kind"`
	} `json:"target"`
}

func init() {
	adapters[bench.HarnessCriterion] = adapter{steps: map[string]func(*Context) error{
		StepBuild:    buildCriterion,
		StepVersions: printCargoVersions,
		StepRun:      runCriterion,
	}}
}

func buildCriterion(c *Context) (err error) {
	if script := c.GetCustomBuild(); script != "" {
		if err := runCommand(newCommand("/bin/sh", "-c", script)); err != nil {
			return err
		}
	}
	args := []string{"bench", "--no-run", "--message-format=json-render-diagnostics", "--target-dir", c.GetStatePath("target")}
	for _, target := range c.Benchmarks {
		args = append(args, "--bench", target)
	}
	if len(c.Benchmarks) == 0 {
		args = append(args, "--benches")
	}
	messages, err := getOutput(newCommand("cargo", append(args, c.BuildArgs...)...))
	if err != nil {
		return err
	}
	var build criterionBuild
	if build.Targets, err = findCriterionTargets(messages); err != nil {
		return err
	}
	if build.Dependencies, err = readCargoLock(); err != nil {
		return err
	}
	return writeJSON(c.GetStatePath(criterionBuildFile), build)
}

// findCriterionTargets returns the bench targets in cargo's messages that link criterion.
func findCriterionTargets(messages string) (targets []cargoArtifact, err error) {
	for line := range strings.Lines(messages) {
		var artifact cargoArtifact
		// A procedural macro can print text between the messages.
		if json.Unmarshal([]byte(line), &artifact) != nil || artifact.Executable == "" || !slices.Contains(artifact.Target.Kind, "bench") {
			continue
		}
		content, err := os.ReadFile(artifact.Executable)
		if err != nil {
			return nil, err
		}
		if bytes.Contains(content, []byte("warm-up-time")) {
			targets = append(targets, artifact)
		}
	}
	if len(targets) == 0 {
		return nil, errors.New("cargo built no bench target that uses criterion: add the --features or --package that enables them to `build_args`")
	}
	slices.SortFunc(targets, func(a, b cargoArtifact) int { return strings.Compare(a.Executable, b.Executable) })
	return targets, nil
}

// readCargoLock returns the versions of the crates from outside the repository.
func readCargoLock() (map[string][]string, error) {
	manifest, err := getOutput(newCommand("cargo", "locate-project", "--workspace", "--message-format=plain"))
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(filepath.Join(filepath.Dir(strings.TrimSpace(manifest)), "Cargo.lock"))
	if err != nil {
		return nil, err
	}
	var lock struct {
		Package []struct{ Name, Version, Source string }
	}
	if err := toml.Unmarshal(text, &lock); err != nil {
		return nil, fmt.Errorf("read Cargo.lock: %w", err)
	}
	versions := map[string][]string{}
	for _, crate := range lock.Package {
		if crate.Source != "" {
			versions[crate.Name] = append(versions[crate.Name], crate.Version)
		}
	}
	return versions, nil
}

func printCargoVersions(c *Context) error {
	var build criterionBuild
	if err := readJSON(c.GetStatePath(criterionBuildFile), &build); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(build.Dependencies)) {
		fmt.Println(name, strings.Join(build.Dependencies[name], "+"))
	}
	return runCommand(newCommand("rustc", "--version"))
}

func runCriterion(c *Context) error {
	var build criterionBuild
	if err := readJSON(c.GetStatePath(criterionBuildFile), &build); err != nil {
		return err
	}
	// criterion saves its samples there, and compares with those of the previous run.
	homeDirectory, err := os.MkdirTemp("", "criterion-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(homeDirectory)
	for i, target := range build.Targets {
		args := getCriterionArgs(c, target.Target.Name, build.Dependencies["criterion"])
		err = errors.Join(err, target.run(args, homeDirectory, getResultPath(i, target.Target.Name)))
	}
	return err
}

// criterionTitleSuffix is what criterion appends to a truncated or repeated name.
var criterionTitleSuffix = regexp.MustCompile(`(\.\.\.)?( #\d+)?$`)

func getCriterionArgs(c *Context, targetName string, criterionVersions []string) []string {
	warmUpSeconds, measurementSeconds := "0.05", "0.2"
	if slices.ContainsFunc(criterionVersions, func(version string) bool { return strings.HasPrefix(version, "0.3.") }) {
		warmUpSeconds, measurementSeconds = "1", "1" // it accepts only integers
	}
	args := appendDefaultOptions(append([]string{"--bench", "--noplot"}, c.Args...),
		"--warm-up-time", warmUpSeconds, "--measurement-time", measurementSeconds, "--sample-size", "10", "--nresamples", "1001")
	if c.Only[targetName] { // the name of the target's own failure
		return args
	}
	var patterns []string
	for _, name := range slices.Sorted(maps.Keys(c.Only)) {
		patterns = append(patterns, regexp.QuoteMeta(criterionTitleSuffix.ReplaceAllString(name, "")))
	}
	// Linux limits one argument to 128 KiB. The job filters the results too.
	if filter := strings.Join(patterns, "|"); filter != "" && len(filter) < 64<<10 {
		args = append(args, "^(?:"+filter+")")
	}
	return args
}

// run starts the target as cargo would: in its package's directory.
func (a cargoArtifact) run(args []string, homeDirectory, resultPath string) error {
	result, err := os.Create(resultPath)
	if err != nil {
		return err
	}
	defer result.Close()
	command := newCommand(a.Executable, args...)
	command.Args[0] = a.Target.Name // the file name has a hash that differs between builds
	command.Dir = filepath.Dir(a.ManifestPath)
	command.Env = append(command.Environ(), "CRITERION_HOME="+homeDirectory, "CARGO_MANIFEST_DIR="+command.Dir)
	// Standard error names the benchmark that was running when the target panicked.
	command.Stdout = io.MultiWriter(result, os.Stdout)
	command.Stderr = command.Stdout
	return runWholeProgram(command, resultPath)
}
