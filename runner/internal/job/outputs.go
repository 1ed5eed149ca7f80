package job

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/perfbot/perfbot/runner/internal/isolation"
	"github.com/perfbot/perfbot/runner/internal/proc"
)

// If two builds share an output directory, both sides run the one that was built
// last. Content-addressed caches, such as GOCACHE and CCACHE_DIR, are safe to share.
var (
	// toolOutputVariables say, by a build tool's definition or by convention, where it writes or installs.
	toolOutputVariables = []string{
		"CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR", "CARGO_INSTALL_ROOT", "GOBIN",
		"DESTDIR", "CMAKE_INSTALL_PREFIX", "KBUILD_OUTPUT", "MAKEOBJDIR", "MAKEOBJDIRPREFIX",
		"PIP_TARGET", "PIP_PREFIX", "PIP_ROOT", "UV_PROJECT_ENVIRONMENT", "SKBUILD_BUILD_DIR", "TORCH_EXTENSIONS_DIR",
		"BUILD_DIR", "BUILDDIR", "OUT_DIR", "OUTDIR", "OUTPUT_DIR", "OBJDIR", "TARGET_DIR",
	}
	// ambiguousOutputVariables may also name an input, so a value in the suite's `env` is kept.
	ambiguousOutputVariables = []string{"VIRTUAL_ENV"}
	searchPathVariables      = []string{"PATH", "PYTHONPATH", "LD_LIBRARY_PATH"}
)

func (b Build) getVirtualEnv() string { return filepath.Join(b.Checkout(), ".perfbot/venv") }

func (b Build) getOutputDirectory(variable string) string {
	return filepath.Join(b.Dir, "output", variable)
}

// redirectOutputs points each of variables that names a directory outside the
// build at one inside it. Search paths into the old directory try the new one first.
// A relative path starts from workingDirectory.
func (b Build) redirectOutputs(env, variables []string, workingDirectory string) []string {
	for _, variable := range variables {
		shared, _ := proc.Lookup(env, variable)
		if shared == "" {
			continue
		} else if !filepath.IsAbs(shared) {
			shared = filepath.Join(workingDirectory, shared)
		}
		if shared = filepath.Clean(shared); isolation.IsWithin(shared, b.Dir) || b.Commit != "" && strings.Contains(shared, b.Commit) {
			continue
		}
		private := b.getOutputDirectory(variable)
		if variable == "VIRTUAL_ENV" {
			private = b.getVirtualEnv()
		}
		env = append(env, variable+"="+private)
		for _, searchVariable := range searchPathVariables {
			searchPath, _ := proc.Lookup(env, searchVariable)
			var added []string
			for _, directory := range filepath.SplitList(searchPath) {
				if isolation.IsWithin(directory, shared) {
					added = append(added, filepath.Join(private, strings.TrimPrefix(directory, shared)))
				}
			}
			if added != nil {
				env = append(env, searchVariable+"="+strings.Join(append(added, searchPath), ":"))
			}
		}
	}
	return env
}

// createOutputDirectories creates the directories that redirectOutputs chose in env.
func (b Build) createOutputDirectories(env []string) error {
	for _, variable := range slices.Concat(toolOutputVariables, ambiguousOutputVariables) {
		if directory, _ := proc.Lookup(env, variable); directory == b.getOutputDirectory(variable) {
			if err := os.MkdirAll(directory, 0o700); err != nil {
				return err
			}
		}
	}
	return nil
}

// getCargoOutputs returns, as variables, the output directories in the user's Cargo config.
func getCargoOutputs() (env []string) {
	cargoHome := cmp.Or(os.Getenv("CARGO_HOME"), os.Getenv("HOME")+"/.cargo")
	var config struct{ Build map[string]any }
	text, _ := os.ReadFile(filepath.Join(cargoHome, "config.toml"))
	_ = toml.Unmarshal(text, &config) // Cargo reports a bad config
	for _, key := range [][2]string{{"target-dir", "CARGO_BUILD_TARGET_DIR"}, {"build-dir", "CARGO_BUILD_BUILD_DIR"}} {
		if directory, isSet := config.Build[key[0]].(string); isSet {
			if !filepath.IsAbs(directory) {
				directory = filepath.Join(cargoHome, "..", directory)
			}
			env = append(env, key[1]+"="+directory)
		}
	}
	return env
}
