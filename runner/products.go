package runner

import (
	"bytes"
	"context"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/internal/harness"
	"github.com/perfbot/perfbot/runner/internal/job"
)

var (
	// compiledHarnesses run nothing but the programs that their build made.
	compiledHarnesses = []string{bench.HarnessGo, bench.HarnessGoogleBenchmark, bench.HarnessCatch2}
	// buildInput matches the files that only a compiler or a person reads, unless
	// they are in a directory that dataDirectory matches.
	buildInput    = regexp.MustCompile(`\.(go|c|cc|cpp|cxx|h|hpp|s|S)$|^\.github/|^docs?/|^[A-Z]+\.(md|rst)$`)
	dataDirectory = regexp.MustCompile(`(?i)(data|fixtures?|corpus|samples?|resources?|kernels?)/`)
)

// HaveEqualProducts reports whether both sides of a job run the same programs on the
// same files: their trees are equal, or only sources differ and compile to equal code.
func (w *Workspace) HaveEqualProducts(ctx context.Context, j Job) (bool, error) {
	changed, err := w.ListChangedFiles(ctx, j.Base, j.Head)
	if len(changed) == 0 {
		return err == nil, err
	}
	mayBeRead := func(path string) bool { return !buildInput.MatchString(path) || dataDirectory.MatchString(path) }
	if j.Sandbox || !slices.Contains(compiledHarnesses, w.suite.Harness.Name) || slices.ContainsFunc(changed, mayBeRead) {
		return false, nil
	}
	p, err := w.prepare(ctx, j)
	defer p.release()
	if err != nil {
		return false, classify(ctx, err)
	}
	pair := p.pairs()[0]
	base, head := digestPrograms(pair.Base), digestPrograms(pair.Head)
	return base != "" && base == head, nil
}

// digestPrograms hashes the code and data of every ELF program and library in a
// build. It returns "" if there is none, or one cannot be read.
func digestPrograms(build *job.Build) string {
	hash, programCount := sha256.New(), 0
	err := filepath.WalkDir(build.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if entry.Name() == ".git" && entry.IsDir() || path == filepath.Join(build.Checkout(), harness.LayoutsDirectory) {
			return fs.SkipDir
		} else if !entry.Type().IsRegular() {
			return nil
		}
		file, notELF := elf.Open(path)
		if notELF != nil {
			return nil //nolint:nilerr // most files are no program
		}
		defer file.Close()
		if file.Type == elf.ET_REL {
			return nil
		}
		programCount++
		fmt.Fprintln(hash, strings.TrimPrefix(path, build.Dir))
		for _, section := range file.Sections {
			// Notes hold the build ID, and .gopclntab line numbers.
			if section.Flags&elf.SHF_ALLOC == 0 || section.Type == elf.SHT_NOTE || section.Type == elf.SHT_NOBITS || section.Name == ".gopclntab" {
				continue
			}
			content, err := section.Data()
			if err != nil {
				return err
			}
			hash.Write(bytes.ReplaceAll(content, []byte(build.Dir), nil))
		}
		return nil
	})
	if err != nil || programCount == 0 {
		return ""
	}
	return string(hash.Sum(nil))
}
