package scaffold

import "slices"

func findGoFiles(benchmarks *repository) []string {
	return benchmarks.grep([]string{`^func Benchmark.*testing\.B`}, "*_test.go")
}

// generateGoSuites covers only the outermost module: nested ones often benchmark other libraries.
func generateGoSuites(p project, files []string) []suite {
	manifests := p.code.named("go.mod")
	s := suite{Dir: findInnermostDirectory(manifests, files[0])}
	if s.Dir == "" || p.hasBenchRepo() {
		return nil
	}
	if slices.ContainsFunc(files, func(file string) bool { return findInnermostDirectory(manifests, file) != s.Dir }) {
		s.addNote("The suite covers the Go module in %q. Copy it with another dir for each other module that has benchmarks.", s.Dir)
	}
	return []suite{s}
}
