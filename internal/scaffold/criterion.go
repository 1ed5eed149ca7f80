package scaffold

import (
	"path"
	"slices"
	"strings"
)

func findCriterionFiles(benchmarks *repository) []string {
	return benchmarks.grep([]string{`^\s*(criterion::)?criterion_(main|group)!|\.configure_from_args\(\)`}, "*.rs")
}

// cargoManifest is the part of Cargo.toml that decides how to build the benchmarks.
type cargoManifest struct {
	Package   struct{ Name string }
	Workspace *struct{ Members, Exclude []string }
	Bench     []struct {
		RequiredFeatures []string `toml:"required-features"`
	}
}

// includes reports whether a workspace has the package in directory, given from the workspace's root.
func (m cargoManifest) includes(directory string) bool {
	matches := func(pattern string) bool {
		isMatch, _ := path.Match(path.Clean(pattern), directory) // cargo reports an invalid pattern
		return isMatch
	}
	return directory == "." || m.Workspace != nil && slices.ContainsFunc(m.Workspace.Members, matches) && !slices.ContainsFunc(m.Workspace.Exclude, matches)
}

// generateCriterionSuites covers the packages with benchmarks in one workspace.
func generateCriterionSuites(p project, files []string) []suite {
	manifests := p.code.named("Cargo.toml")
	roots := enclosingDirs(manifests, files[0])
	if len(roots) == 0 || p.hasBenchRepo() {
		return nil
	}
	var s suite
	var workspace cargoManifest
	// The loop ends at the package's own directory if no workspace lists it.
	for _, s.Dir = range roots {
		workspace = cargoManifest{}
		s.decodeTOML(p.code, path.Join(s.Dir, "Cargo.toml"), &workspace)
		if workspace.includes(path.Clean(s.formatPath(p, roots[len(roots)-1]))) {
			break
		}
	}
	var packageDirectories, features []string
	for _, file := range files {
		directory := findInnermostDirectory(manifests, file)
		if directory == "" || !workspace.includes(path.Clean(s.formatPath(p, directory))) {
			continue
		}
		packageDirectories = appendUnique(packageDirectories, directory)
		if benchDirectory := path.Join(directory, "benches"); within(benchDirectory, file) {
			file = benchDirectory // so that later files count too
		}
		s.addSources(p, file)
	}
	for _, directory := range packageDirectories {
		var manifest cargoManifest
		s.decodeTOML(p.code, path.Join(directory, "Cargo.toml"), &manifest)
		featurePrefix := ""
		if workspace.Workspace != nil {
			s.addBuildArgs("--package=" + manifest.Package.Name)
			featurePrefix = manifest.Package.Name + "/"
		}
		// cargo silently skips a bench target whose features are off.
		for _, target := range manifest.Bench {
			for _, feature := range target.RequiredFeatures {
				if !strings.Contains(feature, "/") {
					feature = featurePrefix + feature
				}
				features = appendUnique(features, feature)
			}
		}
	}
	if len(features) > 0 {
		s.addBuildArgs("--features=" + strings.Join(features, ","))
	}
	return []suite{s}
}
