package harness

import (
	"crypto/sha256"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const targetsFile = "targets.json"

// A codeDigest identifies a link's output, also after it was copied, renamed or stripped.
type codeDigest struct {
	Size uint64 // of .text
	Hash string
}

// getCodeDigest returns the zero value for a file without code, or whose .text
// size is not in expectedSizes, unless that is nil.
func getCodeDigest(path string, expectedSizes map[uint64]bool) codeDigest {
	file, err := elf.Open(path)
	if err != nil {
		return codeDigest{}
	}
	defer file.Close()
	text := file.Section(".text")
	if text == nil || expectedSizes != nil && !expectedSizes[text.Size] {
		return codeDigest{}
	}
	hash := sha256.New()
	for _, name := range []string{".text", ".rodata", ".data", ".note.gnu.build-id"} {
		if section := file.Section(name); section != nil {
			if _, err := io.Copy(hash, section.Open()); err != nil {
				return codeDigest{}
			}
		}
	}
	return codeDigest{Size: text.Size, Hash: fmt.Sprintf("%x", hash.Sum(nil))}
}

// A linkTarget is an executable or shared object in use, with its recorded link.
type linkTarget struct {
	linkRecord
	// Paths are the copies of the link's output, with symbolic links resolved.
	Paths []string
	// RunPath has their library search directories, with $ORIGIN expanded.
	RunPath []string
	Soname  string
	needed  []string
	// callsDlopen means that it may load shared objects that are not in needed.
	callsDlopen bool
	// extraInputs are to be added to the link. Extended means that they were, so
	// that getDefaultPath replaces Paths.
	extraInputs []string
	Extended    bool
	// Sections are the input sections that a layout reorders.
	Sections []inputSection
}

// findLinkTargets matches the recorded links to programPaths and to the shared
// objects under the checkout.
func findLinkTargets(c *Context, programPaths []string) ([]*linkTarget, error) {
	names, _ := fs.Glob(os.DirFS(c.GetStatePath(linksDirectory)), "link*/"+recordFile) // the pattern is valid
	byCode, sizes := map[codeDigest]*linkTarget{}, map[uint64]bool{}
	for _, name := range names {
		target := &linkTarget{}
		if err := readJSON(c.GetStatePath(linksDirectory, name), &target.linkRecord); err != nil {
			return nil, err
		}
		byCode[target.Code], sizes[target.Code.Size] = target, true
	}
	paths := slices.Clone(programPaths)
	err := walkBuildFiles(c.Checkout, nil, func(path string) {
		if sharedObjectName.MatchString(filepath.Base(path)) {
			paths = append(paths, path)
		}
	})
	if err != nil {
		return nil, err
	}
	var targets []*linkTarget
	for _, path := range paths {
		if target := byCode[getCodeDigest(path, sizes)]; target != nil {
			if target.Paths == nil {
				targets = append(targets, target)
			}
			if err := target.addPath(path); err != nil {
				return nil, err
			}
		}
	}
	return targets, nil
}

func (t *linkTarget) addPath(path string) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	file, err := elf.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	getStrings := func(tag elf.DynTag) []string {
		values, _ := file.DynString(tag) // a static executable has none
		return values
	}
	t.Paths = append(t.Paths, path)
	t.Soname, t.needed = strings.Join(getStrings(elf.DT_SONAME), ""), getStrings(elf.DT_NEEDED)
	symbols, _ := file.ImportedSymbols() // a static executable has none
	t.callsDlopen = slices.ContainsFunc(symbols, func(symbol elf.ImportedSymbol) bool { return symbol.Name == "dlopen" })
	origin := strings.NewReplacer("$ORIGIN", filepath.Dir(path), "${ORIGIN}", filepath.Dir(path))
	for _, list := range append(getStrings(elf.DT_RPATH), getStrings(elf.DT_RUNPATH)...) {
		t.RunPath = append(t.RunPath, strings.FieldsFunc(origin.Replace(list), func(r rune) bool { return r == ':' })...)
	}
	return nil
}

// prepareExtensionRelink makes the shared objects that the build linked relinkable.
func prepareExtensionRelink(c *Context) error {
	targets, err := findLinkTargets(c, nil)
	if err != nil {
		return err
	}
	return prepareTargets(c, targets, true)
}

// prepareProgramRelink makes programs, and the project's shared libraries that
// they load, relinkable. extraInputs are added to the link of each program.
func prepareProgramRelink(c *Context, programs []program, extraInputs []string) error {
	var paths []string
	for _, p := range programs {
		paths = append(paths, p.Path)
	}
	candidates, err := findLinkTargets(c, paths)
	if err != nil {
		return err
	}
	var targets []*linkTarget
	programCount := 0
	for _, target := range candidates {
		if !target.isSharedObject() {
			targets, programCount = append(targets, target), programCount+len(target.Paths)
			target.extraInputs = extraInputs
		}
	}
	for i := 0; i < len(targets); i++ { // the transitive closure of DT_NEEDED
		for _, library := range candidates {
			if slices.Contains(targets[i].needed, library.Soname) && !slices.Contains(targets, library) {
				targets = append(targets, library)
			}
		}
	}
	isComplete := false
	switch {
	case programCount < len(programs):
		fmt.Printf("perfbot: layouts are off: the links of %d of %d programs were not recorded\n", len(programs)-programCount, len(programs))
	case len(targets) < len(candidates) && slices.ContainsFunc(targets, func(t *linkTarget) bool { return t.callsDlopen }):
		fmt.Println("perfbot: layouts are off: a program may load the project's plugins with dlopen, which would bypass their relinked copies")
	default:
		isComplete = true
	}
	return prepareTargets(c, targets, isComplete)
}

func (t *linkTarget) isSharedObject() bool {
	return sharedObjectName.MatchString(filepath.Base(t.Paths[0]))
}

// prepareTargets stores the targets, and marks the build as relinkable if
// isComplete and a trial layout of every target links.
func prepareTargets(c *Context, targets []*linkTarget, isComplete bool) error {
	if err := forEachTarget(targets, (*linkTarget).prepare); err != nil {
		fmt.Println("perfbot: layouts are off:", err)
		isComplete = false
	}
	// Hard links would keep the objects of every other link in the build cache.
	entries, err := os.ReadDir(c.GetStatePath(linksDirectory))
	errs := []error{err, writeJSON(c.GetStatePath(targetsFile), targets)}
	for _, entry := range entries {
		isUsed := slices.ContainsFunc(targets, func(t *linkTarget) bool { return filepath.Base(t.Directory) == entry.Name() })
		if strings.HasPrefix(entry.Name(), "link") && !isUsed {
			errs = append(errs, os.RemoveAll(c.GetStatePath(linksDirectory, entry.Name())))
		}
	}
	if isComplete && len(targets) > 0 {
		errs = append(errs, c.MarkRelinkable())
	}
	return errors.Join(errs...)
}

// loadLinkTargets returns nothing for a build that prepared no relink.
func loadLinkTargets(c *Context) (targets []*linkTarget, err error) {
	if err := readJSON(c.GetStatePath(targetsFile), &targets); !errors.Is(err, fs.ErrNotExist) {
		return targets, err
	}
	return nil, nil
}

// getRelinkedFiles maps each file that has a replacement in c.Layout to that
// replacement. The keys have their symbolic links resolved.
func getRelinkedFiles(c *Context) (map[string]string, error) {
	targets, err := loadLinkTargets(c)
	files := map[string]string{}
	for _, target := range targets {
		for _, path := range target.Paths {
			if replacement := target.getReplacementPath(c); replacement != "" {
				files[path] = replacement
			}
		}
	}
	return files, err
}

// getReplacementPath returns the file to load instead of t.Paths in c.Layout, or "".
func (t *linkTarget) getReplacementPath(c *Context) string {
	switch {
	case c.Layout != 0 && IsRelinkable(c.Checkout):
		return t.getLayoutPath(c.LayoutDirectory())
	case t.Extended:
		return t.getDefaultPath()
	}
	return ""
}
