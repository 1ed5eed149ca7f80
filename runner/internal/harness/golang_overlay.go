package harness

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

var (
	//go:embed _golang/*.go
	goInterleaveSources embed.FS
	// goClientSources has the protocol's Go client, in a directory "turns".
	goClientSources fs.FS
)

// goBenchmarkEdits make testing/benchmark.go call _golang/interleave.go. Each old
// text must occur exactly once.
var goBenchmarkEdits = []struct{ old, new string }{
	{"\tif sub.run1() {\n\t\tsub.run()\n\t}\n", "\tsub.runOrServe()\n\n\n"},
	{"\truntime.GC()\n", "\tb.collectGarbage()\n"},
	{"\t\tmore = false\n", "\t\tmore = b.serveLoopBlock()\n"},
	{"func (b *B) RunParallel(body func(*PB)) {", "func (b *B) RunParallel(body func(*PB)) { served.isParallel = true;"},
}

// writeGoOverlay writes a file for `go build -overlay` that patches package
// testing of the toolchain in goRoot, and returns its path.
func writeGoOverlay(directory, goRoot string) (string, error) {
	testingDirectory := filepath.Join(goRoot, "src", "testing")
	original, err := os.ReadFile(filepath.Join(testingDirectory, "benchmark.go"))
	if err != nil {
		return "", err
	}
	patched := string(original)
	for _, edit := range goBenchmarkEdits {
		if count := strings.Count(patched, edit.old); count != 1 {
			return "", fmt.Errorf("testing/benchmark.go has %q %d times, expected once", edit.old, count)
		}
		patched = strings.Replace(patched, edit.old, edit.new, 1)
	}
	sources := map[string]string{"benchmark.go": patched}
	for _, fileSystem := range []fs.FS{goInterleaveSources, goClientSources} {
		files, _ := fs.Glob(fileSystem, "*/*.go") // the pattern is valid
		for _, file := range files {
			source, err := fs.ReadFile(fileSystem, file)
			if err != nil {
				return "", err
			}
			sources["perfbot_"+filepath.Base(file)] = strings.Replace(string(source), "package turns", "package testing", 1)
		}
	}
	replacements := map[string]string{}
	for name, source := range sources {
		path := filepath.Join(directory, name+".overlay")
		if err := os.WriteFile(path, []byte(source), 0o644); err != nil {
			return "", err
		}
		replacements[filepath.Join(testingDirectory, name)] = path
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": replacements}) // strings always encode
	path := filepath.Join(directory, "overlay.json")
	return path, os.WriteFile(path, overlay, 0o644)
}
