package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfbot/perfbot/runner/internal/proc"
)

// The relinker varies code layout without recompiling. During the build, the
// compiler driver finds a launcher in $COMPILER_PATH, which runs the real linker
// with unchanged arguments and records the link (this file). After the build,
// the records are matched to the files in use (linktarget.go). StepRelink
// replays them with a seeded linker script (linklayout.go).

const (
	linksDirectory = "perfbot-links"
	recordFile     = "record.json"
	// linkerAdapter is not a harness: it holds the step that the launchers call.
	linkerAdapter = "linker"
	stepLink      = "link"
)

// gccLauncher is the name that GCC's collect2 looks up before any other, so it
// also precedes an `ld` in a -B directory, which conda's Python passes.
const gccLauncher = "real-ld"

func init() {
	adapters[linkerAdapter] = adapter{steps: map[string]func(*Context) error{stepLink: runLinker}}
}

// A linkRecord is a link that can be replayed from any working directory.
type linkRecord struct {
	// Directory has the record and a snapshot of each of the project's inputs.
	Directory string
	Linker    string
	// Args has no output, map or dependency file.
	Args []string
	// InputIndex is the index in Args of the project's first input.
	InputIndex int
	// Env has the variables that the linker and its LTO plugin read.
	Env  []string
	Code codeDigest
}

// recordLinks calls build with the launchers in this process's $COMPILER_PATH.
func recordLinks(c *Context, build func() error) error {
	directory := c.GetStatePath(linksDirectory, "bin")
	if err := os.MkdirAll(directory, 0o755); err != nil {
		return err
	}
	for _, name := range []string{gccLauncher, "ld"} { // Clang looks up ld
		script := fmt.Sprintf("#!/bin/sh\nPERFBOT_CHECKOUT=%s %s='{\"Name\":%q}' exec %s %s %s %s \"$@\"\n",
			proc.Quote(c.Checkout), optionsVariable, linkerAdapter, proc.Quote(os.Getenv(executableVariable)), Subcommand, stepLink, name)
		if err := os.WriteFile(filepath.Join(directory, name), []byte(script), 0o755); err != nil {
			return err
		}
	}
	if previous, isSet := os.LookupEnv("COMPILER_PATH"); isSet {
		directory += ":" + previous
		defer os.Setenv("COMPILER_PATH", previous)
	} else {
		defer os.Unsetenv("COMPILER_PATH")
	}
	os.Setenv("COMPILER_PATH", directory)
	return build()
}

// runLinker runs the real linker. A failure to record does not fail the build.
func runLinker(c *Context) error {
	linker, err := findLinker(c.StepArgs[0], c.GetStatePath(linksDirectory, "bin"))
	if err != nil {
		return err
	}
	args := c.StepArgs[1:]
	command := newCommand(linker, args...)
	command.Stdin = os.Stdin
	if err := runCommand(command); err != nil {
		return err
	}
	if err := saveLinkRecord(c, linker, expandResponseFiles(args)); err != nil {
		fmt.Fprintln(os.Stderr, "perfbot: cannot record this link:", err)
	}
	return nil
}

var linkerOption = regexp.MustCompile(`.*'-fuse-ld=(\w+)'`)

// findLinker returns the linker that the driver would run without the launcher.
// GCC exports its search path, -B directories included, as $COMPILER_PATH.
func findLinker(launcherName, launcherDirectory string) (string, error) {
	name := "ld"
	if match := linkerOption.FindStringSubmatch(os.Getenv("COLLECT_GCC_OPTIONS")); match != nil && launcherName == gccLauncher {
		name += "." + match[1]
	}
	for _, directory := range filepath.SplitList(os.Getenv("COMPILER_PATH")) {
		if filepath.IsAbs(directory) && filepath.Clean(directory) != launcherDirectory {
			if path, err := exec.LookPath(filepath.Join(directory, name)); err == nil {
				return path, nil
			}
		}
	}
	// A cross compiler such as aarch64-linux-gnu-g++ has its linker under the same prefix.
	driver := filepath.Base(os.Getenv("COLLECT_GCC"))
	if match := driverPrefix.FindStringSubmatch(driver); match != nil {
		if path, err := exec.LookPath(match[1] + name); err == nil {
			return path, nil
		}
	}
	return exec.LookPath(name)
}

var driverPrefix = regexp.MustCompile(`^(.+-)(gcc|g\+\+|cc|c\+\+|gfortran)\b`)

func saveLinkRecord(c *Context, linker string, args []string) error {
	output := ""
	for i := 1; i < len(args); i++ {
		if args[i-1] == "-o" {
			output = args[i]
		}
	}
	if output == "" || slices.Contains(args, "-r") {
		return nil
	}
	output, err := filepath.Abs(output)
	if err != nil || strings.Contains(output, "/CMakeFiles/") { // a configuration check
		return err
	}
	record := linkRecord{Linker: linker, InputIndex: -1}
	if record.Code = getCodeDigest(output, nil); record.Code.Size == 0 {
		return nil // /dev/null, or no code to vary
	}
	if record.Directory, err = os.MkdirTemp(c.GetStatePath(linksDirectory), "link"); err != nil {
		return err
	}
	// The rest of the environment is not stored, because it may hold secrets.
	for _, name := range []string{"COLLECT_GCC", "COLLECT_GCC_OPTIONS", "COLLECT_LTO_WRAPPER", "LIBRARY_PATH", "LD_LIBRARY_PATH"} {
		if value := os.Getenv(name); value != "" {
			record.Env = append(record.Env, name+"="+value)
		}
	}
	if err := record.snapshotInputs(args, []string{c.Checkout, os.TempDir()}); err != nil {
		return err
	}
	return writeJSON(filepath.Join(record.Directory, recordFile), record)
}

func writeJSON(path string, value any) error {
	text, err := json.Marshal(value)
	return cmp.Or(err, os.WriteFile(path, text, 0o644))
}

func readJSON(path string, value any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, value)
}
