package harness

import (
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// relinkedLibraryDirectory, in a layout's directory, has a symbolic link for each soname.
const relinkedLibraryDirectory = "lib"

// relinkAll is StepRelink of an adapter that relinks every target.
func relinkAll(c *Context) error {
	return relinkTargets(c, func(*linkTarget) bool { return true })
}

func relinkTargets(c *Context, isSelected func(*linkTarget) bool) error {
	targets, err := loadLinkTargets(c)
	if err != nil {
		return err
	}
	return forEachTarget(targets, func(t *linkTarget) error {
		if !isSelected(t) {
			return nil
		}
		return t.linkLayout(c.Layout, c.LayoutDirectory())
	})
}

// forEachTarget calls action in parallel, for all targets even if one fails.
func forEachTarget(targets []*linkTarget, action func(*linkTarget) error) error {
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for _, target := range targets {
		group.Go(func() error { return action(target) })
	}
	return group.Wait()
}

// getDefaultPath returns the output of the replay in the build's own link order.
func (t *linkTarget) getDefaultPath() string {
	return filepath.Join(t.Directory, "default", filepath.Base(t.Paths[0]))
}

func (t *linkTarget) getLayoutPath(layoutDirectory string) string {
	return filepath.Join(layoutDirectory, filepath.Base(t.Directory), filepath.Base(t.Paths[0]))
}

// prepare replays the link once to list its input sections, and then tries a layout.
func (t *linkTarget) prepare() error {
	mapPath := filepath.Join(t.Directory, "link.map")
	linkDefault := func(args []string) error {
		return t.link(t.getDefaultPath(), append(keepLTOObjects(args, t.Directory), "-Map", mapPath))
	}
	if t.extraInputs != nil {
		args := slices.Insert(slices.Clone(t.Args), t.InputIndex, t.extraInputs...)
		if err := linkDefault(args); err != nil {
			fmt.Println("perfbot: the program is used without the adapter's hook:", err)
		} else {
			t.Args, t.Extended = args, true
		}
	}
	if !t.Extended {
		if err := linkDefault(t.Args); err != nil {
			return err
		}
	}
	linkMap, err := os.ReadFile(mapPath)
	if err != nil {
		return err
	}
	loadedFiles, sections := parseLinkMap(string(linkMap))
	t.replaceLTOInputs(loadedFiles)
	t.Sections = sections
	if !slices.ContainsFunc(sections, func(s inputSection) bool { return s.Output == ".text" }) {
		return fmt.Errorf("%s: the link map of %s is not in the format of GNU ld", t.Paths[0], t.Linker)
	}
	trialDirectory := filepath.Join(t.Directory, "trial")
	errs := []error{t.linkLayout(1, trialDirectory), os.RemoveAll(trialDirectory), os.Remove(mapPath)}
	if !t.Extended {
		errs = append(errs, os.Remove(t.getDefaultPath()))
	}
	return errors.Join(errs...)
}

// linkLayout writes the target's layout for seed into layoutDirectory.
func (t *linkTarget) linkLayout(seed int, layoutDirectory string) error {
	output := t.getLayoutPath(layoutDirectory)
	libraryDirectory := filepath.Join(layoutDirectory, relinkedLibraryDirectory)
	script := output + ".ld"
	if err := errors.Join(os.MkdirAll(libraryDirectory, 0o755), os.MkdirAll(filepath.Dir(output), 0o755),
		os.WriteFile(script, []byte(generateLayoutScript(t.Sections, seed)), 0o644)); err != nil {
		return err
	}
	// Debug information is not loaded, and takes most of a link's time.
	args := append([]string{"-T", script, "--strip-debug", "-rpath", "$ORIGIN/../" + relinkedLibraryDirectory}, t.Args...)
	if err := t.link(output, args); err != nil || t.Soname == "" {
		return err
	}
	// Extension modules in different packages can share a soname.
	if err := os.Symlink(output, filepath.Join(libraryDirectory, filepath.Base(t.Soname))); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (t *linkTarget) link(output string, args []string) error {
	directory := filepath.Dir(output)
	if err := os.MkdirAll(directory, 0o755); err != nil {
		return err
	}
	command := exec.Command(t.Linker, append(args, "-o", output)...)
	for _, searched := range t.RunPath {
		command.Args = append(command.Args, "-rpath", searched)
	}
	command.Dir, command.Env = directory, slices.Concat(os.Environ(), t.Env, []string{"TMPDIR=" + directory})
	if log, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("relink %s: %w\n%s", t.Paths[0], err, log)
	}
	return nil
}

const resolutionOption = "-plugin-opt=-fresolution="

// keepLTOObjects makes GCC's LTO plugin leave the objects that it compiles in $TMPDIR.
func keepLTOObjects(args []string, directory string) []string {
	args = slices.Clone(args)
	if i := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, resolutionOption) }); i >= 0 {
		args[i] = resolutionOption + filepath.Join(directory, "lto.res")
		args = slices.Insert(args, i, "-plugin-opt=-debug")
	}
	return args
}

// replaceLTOInputs substitutes the objects that GCC's LTO plugin compiled for the
// plugin and its inputs, so that a layout needs no code generation.
func (t *linkTarget) replaceLTOInputs(loadedFiles []string) {
	if !slices.ContainsFunc(t.Args, func(arg string) bool { return strings.HasPrefix(arg, resolutionOption) }) {
		return // another compiler's plugin, or none
	}
	compiled := slices.DeleteFunc(loadedFiles, func(path string) bool { return !strings.HasSuffix(path, ".ltrans.o") })
	var args []string
	for i, arg := range t.Args {
		if i == t.InputIndex {
			args = append(args, compiled...)
		}
		isPluginArg := strings.HasPrefix(arg, "-plugin") || i > 0 && t.Args[i-1] == "-plugin"
		if !isPluginArg && (len(compiled) == 0 || !isLTOObject(arg)) {
			args = append(args, arg)
		}
	}
	t.Args = args
}

func isLTOObject(path string) bool {
	file, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return slices.ContainsFunc(file.Sections, func(s *elf.Section) bool { return strings.HasPrefix(s.Name, ".gnu.lto_") })
}
