package harness

import (
	"bufio"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/perfbot/perfbot/runner/internal/proc"
)

// The file does not end in .cc, which the go command would compile with cgo.
//
//go:embed gbenchhook.cc.in
var hookSource []byte

const (
	hookName   = "perfbot_hook/iterations:1"
	hookFilter = "^" + hookName + "$"
)

var errHookNotCalled = errors.New("the program exited without calling the hook")

// fileOption matches the source and the output in a compile command, quoted or not.
var fileOption = regexp.MustCompile(` -([co]) ("(?:[^"\\]|\\.)*"|\S+)`)

// compileHook returns the linker inputs of the hook. It is compiled like one of
// the project's benchmark sources, to get the same headers and the same ABI.
func compileHook(c *Context, p program) ([]string, error) {
	entry, err := findGbenchCompileCommand(c, p)
	if err != nil {
		return nil, err
	}
	source, object := c.GetStatePath("perfbot_hook.cc"), c.GetStatePath("perfbot_hook.o")
	if err := os.WriteFile(source, hookSource, 0o644); err != nil {
		return nil, err
	}
	script := fileOption.ReplaceAllString(entry.Command, "") + " -w -c " + proc.Quote(source) + " -o " + proc.Quote(object)
	command := newCommand("/bin/sh", "-c", script)
	command.Dir = entry.Directory
	if err := runCommand(command); err != nil {
		return nil, fmt.Errorf("compile the hook, which needs Google Benchmark 1.6.1 or later: %w", err)
	}
	return []string{object, "-ldl"}, nil
}

// A compileCommand is an entry of CMake's compile_commands.json.
type compileCommand struct{ Directory, Command string }

// findGbenchCompileCommand returns the command of an object that registers benchmarks.
func findGbenchCompileCommand(c *Context, p program) (compileCommand, error) {
	for directory := filepath.Dir(p.Path); strings.HasPrefix(directory, c.Checkout); directory = filepath.Dir(directory) {
		var entries []compileCommand
		if readJSON(filepath.Join(directory, "compile_commands.json"), &entries) != nil {
			continue
		}
		for _, entry := range entries {
			for _, match := range fileOption.FindAllStringSubmatch(entry.Command, -1) {
				if match[1] != "o" {
					continue
				}
				if content, err := os.ReadFile(filepath.Join(entry.Directory, splitWords(match[2])[0])); err == nil && usesGbench("", content) {
					return entry, nil
				}
			}
		}
	}
	return compileCommand{}, fmt.Errorf("no compile_commands.json has a source that registers the benchmarks of %s", p.Name)
}

// A gbenchHook talks to the hook in a program, which it starts when none is running.
type gbenchHook struct {
	newCommand func() *exec.Cmd
	// command is nil while no process is running.
	command           *exec.Cmd
	requests, replies *os.File
	replyReader       *bufio.Reader
	threadID          int
	// isTimeBased is set for versions before 1.8, which take no iteration count.
	isTimeBased bool
}

type hookReply struct {
	// accepted is false if the library does not know the request's flag.
	accepted bool
	// threadTime is the CPU time of the calling thread, and totalTime includes
	// the other threads and child processes.
	threadTime, totalTime time.Duration
	output                []byte
}

func (h *gbenchHook) start() error {
	requestReader, requestWriter, requestErr := os.Pipe()
	replyReader, replyWriter, replyErr := os.Pipe()
	if err := cmp.Or(requestErr, replyErr); err != nil {
		return err
	}
	defer requestReader.Close()
	defer replyWriter.Close()
	command := h.newCommand()
	command.Env = append(command.Env, "PERFBOT_GBENCH_HOOK=1")
	command.ExtraFiles = []*os.File{requestReader, replyWriter}
	if err := command.Start(); err != nil {
		return errors.Join(err, requestWriter.Close(), replyReader.Close())
	}
	h.command, h.requests, h.replies, h.replyReader = command, requestWriter, replyReader, bufio.NewReader(replyReader)
	return nil
}

// stop lets the program return from main().
func (h *gbenchHook) stop() error {
	if h.command == nil {
		return nil
	}
	h.requests.Close()
	defer h.replies.Close()
	command := h.command
	h.command, h.threadID = nil, 0
	return command.Wait()
}

func (h *gbenchHook) sendRequest(action, filter, flag string) (reply hookReply, err error) {
	isFirst := h.command == nil
	if isFirst {
		if err := h.start(); err != nil {
			return reply, err
		}
	}
	_, _ = fmt.Fprintf(h.requests, "%s\x00%s\x00%s\x00", action, filter, flag) // if this fails, so does the read
	var size int
	if _, err = fmt.Fscanln(h.replyReader, &h.threadID, &reply.accepted, &reply.threadTime, &reply.totalTime, &size); err == nil {
		reply.output = make([]byte, size)
		_, err = io.ReadFull(h.replyReader, reply.output)
	}
	if err == nil {
		return reply, nil
	}
	if err := h.stop(); err != nil {
		return reply, fmt.Errorf("the program ended: %w", err)
	}
	if isFirst && action == "list" {
		return reply, errHookNotCalled
	}
	return reply, errors.New("the program exited before the benchmark returned")
}

// listBenchmarks returns the names that match filter, in the order of registration.
func (h *gbenchHook) listBenchmarks(filter string) (names []string, err error) {
	reply, err := h.sendRequest("list", filter, "--benchmark_min_time=1x")
	if err == nil && !reply.accepted {
		h.isTimeBased = true
		reply, err = h.sendRequest("list", filter, "--benchmark_min_time=1")
	}
	for _, name := range splitLines(string(reply.output)) {
		if name != hookName {
			names = append(names, name)
		}
	}
	return names, err
}
