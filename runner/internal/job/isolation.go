package job

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/perfbot/perfbot/runner/internal/isolation"
	"github.com/perfbot/perfbot/runner/internal/proc"
)

// Paths locate perfbot's own files, which a suite's commands must not read.
type Paths struct {
	// DataDir is empty for a job that runs only perfbot's own code.
	DataDir string
	// Secrets are token and key files. Some may not exist.
	Secrets []string
	// Mirrors are the suite's own, whose objects its checkouts borrow.
	Mirrors []string
}

// privateEntries are perfbot's entries in the data directory. That directory is
// not hidden whole, since it may also be the home or hold the user's own files.
const privateEntries = "{*.db,*.db-*,logs,issues,builds,mirrors,replaced-*,trigger-token}"

// IsolationFact is the fact in which an Inspect job describes how files are hidden.
const IsolationFact = "isolation"

func (j *job) needsIsolation() bool {
	return j.Paths.DataDir != "" && !j.Suite.Trusted && !slices.ContainsFunc(j.listBuilds(), func(b *Build) bool { return b.SandboxHome != "" })
}

func (j *job) listBuilds() (builds []*Build) {
	switch {
	case j.Build != nil:
		builds = append(builds, j.Build)
	case j.Profile != nil:
		builds = j.Profile.getBuilds()
	case j.Measure != nil:
		for _, pair := range j.Measure.Pairs {
			builds = append(builds, pair.getBuilds()...)
		}
	}
	return builds
}

func (j *job) getPolicy() isolation.Policy {
	private, _ := doublestar.FilepathGlob(filepath.Join(globEscaper.Replace(j.Paths.DataDir), privateEntries))
	backups, _ := doublestar.FilepathGlob(globEscaper.Replace(os.Getenv("HOME")) + "/backup-*.db")
	policy := isolation.Policy{Hidden: slices.Concat(j.Paths.Secrets, private, backups), ReadOnly: j.Paths.Mirrors}
	for _, b := range j.listBuilds() {
		policy.Writable = append(policy.Writable, b.Dir)
	}
	return policy.Resolve()
}

// isolateCommands hides perfbot's files from every command that the job starts,
// and describes the protection in force.
func (j *job) isolateCommands() (description string, err error) {
	if !j.needsIsolation() {
		return "none, since the suite has `trusted = true`", nil
	}
	j.policy = j.getPolicy()
	thread, err := isolation.NewThread(j.policy, j.redirectAncestors)
	if err != nil {
		if secrets := isolation.ResolvePaths(j.Paths.Secrets); len(secrets) > 0 {
			return "", fmt.Errorf("cannot hide the secret %s from the commands of suite %q: this host has %w; "+
				"allow user namespaces, pass secrets in environment variables, or set `trusted = true` in the suite", secrets[0], j.Suite.Name, err)
		}
		return fmt.Sprintf("none, and no secret is on disk; this host has %v", err), nil
	}
	j.supervisor.StartCommand = thread.Start
	return fmt.Sprintf("%s hides secret files, the database, logs and other suites' mirrors and builds", thread.Method), nil
}

// redirectAncestors moves $HOME and $TMPDIR where Landlock denies new entries in them.
func (j *job) redirectAncestors() error {
	home := filepath.Clean(os.Getenv("HOME"))
	view, err := j.policy.GetWritableView(home, filepath.Join(j.Paths.DataDir, "home"))
	for _, entry := range os.Environ() {
		// A directory that is yet to be created in the home, such as $GOPATH, moves along.
		name, path, _ := strings.Cut(entry, "=")
		if view != home && filepath.IsAbs(path) && isolation.IsWithin(path, home) && !strings.Contains(path, ":") {
			if _, statErr := os.Stat(path); name == "HOME" || statErr != nil {
				err = errors.Join(err, os.Setenv(name, filepath.Join(view, strings.TrimPrefix(path, home))))
			}
		}
	}
	if directory, _ := filepath.EvalSymlinks(os.TempDir()); j.policy.HasHiddenDescendant(directory) {
		temporary := filepath.Join(j.scratch, "tmp")
		err = errors.Join(err, os.Mkdir(temporary, 0o700), os.Setenv("TMPDIR", temporary))
	}
	return err
}

// userNamespaceVariable marks a job that [job.rerunInUserNamespace] started.
const userNamespaceVariable = "PERFBOT_USER_NAMESPACE"

// rerunInUserNamespace does the job in a child process, if that is the way to a
// mount namespace: a multithreaded process cannot enter a user namespace itself.
func (j *job) rerunInUserNamespace() (exitStatus int, hasRun bool) {
	isChild := os.Getenv(userNamespaceVariable) != ""
	_ = os.Unsetenv(userNamespaceVariable)
	self, err := os.Executable()
	if isChild || err != nil || !j.needsIsolation() || isolation.CanMount() {
		return 0, false
	}
	createGPUDevices()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer stop()
	cmd := exec.Command(self, os.Args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), userNamespaceVariable+"=1"), os.Stdout, os.Stderr
	cmd.SysProcAttr = isolation.GetUserNamespaceAttributes()
	stdin, err := cmd.StdinPipe() // closing it, also by dying, ends the child
	if err != nil || cmd.Start() != nil {
		return 0, false
	}
	context.AfterFunc(ctx, func() { stdin.Close() })
	go func() {
		_ = json.NewEncoder(stdin).Encode(j.Spec)
		_, _ = io.Copy(io.Discard, os.Stdin)
		stdin.Close()
	}()
	if err := cmd.Wait(); err != nil {
		fmt.Fprintln(os.Stderr, "the job's process in its user namespace:", err)
		return 1, true
	}
	return 0, true
}

// createGPUDevices does in advance what CUDA does on first use after a boot. It
// uses the setuid nvidia-modprobe for that, which an isolated command cannot.
func createGPUDevices() {
	if _, err := os.Stat("/dev/nvidia-uvm"); err == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if proc.RunTool(proc.Tool(ctx, "nvidia-smi", "--list-gpus")) == nil {
		_ = proc.RunTool(proc.Tool(ctx, "nvidia-modprobe", "--unified-memory", "--create-nvidia-device-file=0"))
	}
}
