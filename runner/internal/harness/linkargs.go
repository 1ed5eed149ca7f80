package harness

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Linker options that take a value, without their leading dashes.
var (
	// outputOptions name files that a replay must not overwrite.
	outputOptions = []string{"o", "output", "Map", "dependency-file"}
	// inputOptions name files that the linker reads.
	inputOptions = []string{"version-script", "dynamic-list", "script", "T", "retain-symbols-file"}
	// literalOptions have values that are not inputs, even if such a file exists.
	literalOptions = []string{"soname", "h", "dynamic-linker", "plugin", "m", "z", "e", "entry", "u", "undefined", "wrap", "exclude-libs"}
	// searchOptions name directories of shared libraries.
	searchOptions = []string{"rpath", "rpath-link"}
)

// snapshotInputs fills r.Args from the arguments of a link. Each input under one
// of projectRoots is replaced by a snapshot, because builds delete their objects.
func (r *linkRecord) snapshotInputs(args, projectRoots []string) error {
	var errs []error
	snapshot := func(path, directory string) string {
		path, _ = filepath.Abs(path)
		resolved, err := filepath.EvalSymlinks(path)
		if err != nil || !isUnderAny(resolved, projectRoots) || isThinArchive(path) {
			return path
		}
		destination := filepath.Join(directory, filepath.Base(path))
		errs = append(errs, linkOrCopyFile(resolved, destination))
		return destination
	}
	for i := 0; i < len(args); i++ {
		arg, directory := args[i], filepath.Join(r.Directory, strconv.Itoa(i))
		option, value, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		takeValue := func() string {
			if !hasValue && i+1 < len(args) {
				i++
				return args[i]
			}
			return value
		}
		switch {
		case !strings.HasPrefix(arg, "-"):
			if info, err := os.Stat(arg); err == nil && info.Mode().IsRegular() {
				arg = snapshot(arg, directory)
				if r.InputIndex < 0 && strings.HasPrefix(arg, directory) && !isStartupFile(arg) {
					r.InputIndex = len(r.Args)
				}
			}
			r.Args = append(r.Args, arg)
		case strings.HasPrefix(arg, "-L"):
			value, hasValue = arg[2:], arg != "-L"
			searched, _ := filepath.Abs(takeValue())
			for _, name := range getLibraryFileNames(args) {
				snapshot(filepath.Join(searched, name), directory)
			}
			r.Args = append(r.Args, "-L"+directory, "-L"+searched)
		case slices.Contains(outputOptions, option):
			takeValue()
		case slices.Contains(inputOptions, option):
			r.Args = append(r.Args, strings.SplitN(arg, "=", 2)[0], snapshot(takeValue(), directory))
		case slices.Contains(searchOptions, option):
			// The run path is taken from the file in use: an installer may have edited it.
			r.Args = append(r.Args, "-rpath-link", takeValue())
		case slices.Contains(literalOptions, option):
			r.Args = append(r.Args, strings.SplitN(arg, "=", 2)[0], takeValue())
		default:
			r.Args = append(r.Args, arg)
		}
	}
	if r.InputIndex < 0 {
		errs = append(errs, errors.New("no input file is under the checkout or $TMPDIR"))
	}
	return errors.Join(errs...)
}

// isStartupFile recognizes the C runtime's objects, which a toolchain under the
// checkout or $TMPDIR supplies like the project's own.
func isStartupFile(path string) bool {
	return strings.HasPrefix(strings.TrimLeft(filepath.Base(path), "Sr"), "crt")
}

// getLibraryFileNames returns the files that the -l options of a link can select.
func getLibraryFileNames(args []string) (names []string) {
	for _, arg := range args {
		if name, ok := strings.CutPrefix(arg, "-l:"); ok {
			names = append(names, name)
		} else if name, ok := strings.CutPrefix(arg, "-l"); ok {
			names = append(names, "lib"+name+".so", "lib"+name+".a")
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func isUnderAny(resolvedPath string, roots []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool {
		root, err := filepath.EvalSymlinks(root)
		return err == nil && strings.HasPrefix(resolvedPath, root+"/")
	})
}

// isThinArchive reports whether path is an archive that refers to its members
// by relative path, and so cannot be moved.
func isThinArchive(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	magic, _ := io.ReadAll(io.LimitReader(file, 8))
	return string(magic) == "!<thin>\n"
}

// linkOrCopyFile copies only across file systems. Compilers and archivers replace
// their outputs, so a hard link keeps the content of the time of the link.
func linkOrCopyFile(source, destination string) error {
	if err := os.MkdirAll(filepath.Dir(destination), 0o755); err != nil {
		return err
	}
	if err := os.Link(source, destination); err == nil || errors.Is(err, fs.ErrExist) {
		return nil
	}
	content, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	return os.WriteFile(destination, content, 0o644)
}

// expandResponseFiles replaces each @FILE by the arguments in it.
func expandResponseFiles(args []string) (expanded []string) {
	for _, arg := range args {
		if path, ok := strings.CutPrefix(arg, "@"); ok {
			if text, err := os.ReadFile(path); err == nil {
				expanded = append(expanded, expandResponseFiles(splitWords(string(text)))...)
				continue
			}
		}
		expanded = append(expanded, arg)
	}
	return expanded
}

// splitWords splits at white space outside quotes. A backslash escapes any
// character, as in the response files of the GNU tools.
func splitWords(text string) (words []string) {
	var word strings.Builder
	var quote rune
	inWord, escaped := false, false
	for _, character := range text + " " {
		switch {
		case escaped:
			word.WriteRune(character)
			escaped = false
		case character == '\\':
			escaped, inWord = true, true
		case quote != 0 && character == quote:
			quote = 0
		case quote == 0 && (character == '"' || character == '\''):
			quote, inWord = character, true
		case quote != 0 || !unicode.IsSpace(character):
			word.WriteRune(character)
			inWord = true
		case inWord:
			words = append(words, word.String())
			word.Reset()
			inWord = false
		}
	}
	return words
}
