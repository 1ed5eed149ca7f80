package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestInitDryRunOnlyPrints(t *testing.T) {
	p := parallelProject(t)
	p.write("repo/go.mod", "module example.com/a\n")
	p.write("repo/a_test.go", "package a\nfunc BenchmarkA(b *testing.B) {}\n")
	p.write("repo/nested/go.mod", "module example.com/nested\n")
	p.write("repo/nested/a_test.go", "package a\nfunc BenchmarkA(b *testing.B) {}\n")
	p.commit()
	stateDirectory, configPath := t.TempDir(), filepath.Join(t.TempDir(), "new.toml")
	command := p.bare("init", "--dry-run", "--config", configPath, "repo")
	command.Env = append(command.Env, "XDG_STATE_HOME="+stateDirectory)
	stdout, stderr := p.finish(0, command)
	p.contains(stdout, `harness = "go"`)
	p.contains(stderr, "each other module")
	_, statErr := os.Stat(configPath)
	entries, err := os.ReadDir(stateDirectory)
	p.check(err)
	p.equal([]any{errors.Is(statErr, fs.ErrNotExist), len(entries), strings.Contains(stdout, "each other module")}, []any{true, 0, false})
}
