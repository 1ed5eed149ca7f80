package scaffold

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// asvConfig is the part of asv.conf.json that locates the benchmarks and their dependencies.
type asvConfig struct {
	BenchmarkDirectory string         `json:"benchmark_dir"`
	RepoSubdirectory   string         `json:"repo_subdir"`
	BuildCommand       any            `json:"build_command"`
	Matrix             map[string]any `json:"matrix"`
}

func findASVConfigs(benchmarks *repository) []string {
	return slices.DeleteFunc(slices.Clone(benchmarks.files), func(file string) bool {
		return strings.TrimSuffix(path.Base(file), "c") != "asv.conf.json" || testDirectory.MatchString(path.Dir(file)+"/") && !strings.Contains(file, "bench")
	})
}

// generateASVSuites uses the shallowest config.
func generateASVSuites(p project, configs []string) []suite {
	var conf asvConfig
	// asv allows comments and trailing commas.
	text, readErr := hujson.Standardize([]byte(p.benchmarks.read(configs[0])))
	if readErr == nil {
		readErr = json.Unmarshal(text, &conf)
	}
	directory := path.Join(path.Dir(configs[0]), cmp.Or(conf.BenchmarkDirectory, "benchmarks"))
	files := slices.DeleteFunc(slices.Clone(p.benchmarks.files), func(file string) bool { return !within(directory, file) || path.Ext(file) != ".py" })
	if len(files) == 0 {
		return nil
	}
	pkg := groupByPackage(p, configs[:1])[0]
	if subdirectory := path.Clean(conf.RepoSubdirectory); subdirectory != "." && slices.ContainsFunc(p.code.files, func(file string) bool { return within(subdirectory, file) }) {
		pkg = pythonPackage{directory: subdirectory}
	}
	s := newPythonSuite(p, pkg, []string{"asv", "asv_runner", "asv-runner"}, files)
	s.Benchmarks = []string{s.formatPath(p, configs[0])}
	if directory != "." {
		s.addPythonSources(p, directory)
	}
	s.addBuildArgs(conf.listRequirements()...)
	if readErr != nil {
		s.addNote("%s could not be read (%q), so check build_args.", configs[0], readErr)
	} else if conf.BuildCommand != nil {
		s.addNote("%s has its own build_command, which perfbot does not run. If 'pip install --editable' is not enough, set build.", configs[0])
	}
	return []suite{s}
}

// listRequirements returns the packages in the matrix, without their versions.
func (c asvConfig) listRequirements() (names []string) {
	requirements := c.Matrix
	if nested, isNested := c.Matrix["req"].(map[string]any); isNested {
		requirements = nested
	}
	for _, key := range slices.Sorted(maps.Keys(requirements)) {
		name := getRequirementName(strings.TrimPrefix(key, "pip+"))
		// null means that the package is not installed, and "env" holds variables.
		versions, isList := requirements[key].([]any)
		_, isString := requirements[key].(string)
		isInstalled := isString || isList && (len(versions) == 0 || slices.ContainsFunc(versions, func(version any) bool { return version != nil }))
		if isInstalled && name != "" && !slices.Contains([]string{"python", "pip", "asv", "asv_runner"}, normalizeName(name)) {
			names = append(names, name)
		}
	}
	return names
}
