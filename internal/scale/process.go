package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/perfbot/perfbot/internal/githubtest"
)

// usage is what a command cost, with its descendants.
type usage struct {
	Wall, CPU time.Duration
	// Peak is the most resident bytes of any one process.
	Peak int64
}

func (u usage) String() string {
	return fmt.Sprintf("%s (CPU %s), %s", brief(u.Wall), brief(u.CPU), megabytes(u.Peak))
}

// command runs in the trial's folder, with secrets that are good only there.
func (t *trial) command(argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.ctx, argv[0], argv[1:]...)
	cmd.Dir = t.dir
	cmd.Env = append(os.Environ(), "GITHUB_TOKEN="+githubtest.Token, "PERFBOT_TRIGGER_TOKEN="+triggerToken, "PERFBOT_LOCK="+t.path("lock"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	return cmd
}

// time runs a command to its end. Its output goes to out, unless that is nil.
//
// Linux starts a child's peak memory at its parent's, and this process grows
// large. So a fresh copy of it starts the command, in reportUsage.
func (t *trial) time(out io.Writer, argv ...string) (u usage, err error) {
	var stderr bytes.Buffer
	report := t.path("usage.json")
	cmd := t.command(append([]string{t.self, "usage", report}, argv...)...)
	cmd.Stdout, cmd.Stderr = out, &stderr
	if err := cmd.Run(); err != nil {
		return u, fmt.Errorf("%s: %w\n%s", strings.Join(argv, " "), err, &stderr)
	}
	text, err := os.ReadFile(report)
	if err != nil {
		return u, err
	}
	return u, json.Unmarshal(text, &u)
}

// medianOfThree is for the figures that lie near their aim.
func medianOfThree(measure func() (usage, error)) (usage, error) {
	var runs [3]usage
	for i := range runs {
		var err error
		if runs[i], err = measure(); err != nil {
			return usage{}, err
		}
	}
	slices.SortFunc(runs[:], func(a, b usage) int { return cmp.Compare(a.Wall, b.Wall) })
	return runs[1], nil
}

// reportUsage runs the command in args[1:], and writes its usage to args[0].
func reportUsage(args []string) error {
	cmd := exec.Command(args[1], args[2:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return err
	}
	state := cmd.ProcessState
	text, err := json.Marshal(usage{time.Since(start), state.UserTime() + state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss << 10})
	if err != nil {
		return err
	}
	return os.WriteFile(args[0], text, 0o600)
}

// output runs a command that is not being timed.
func (t *trial) output(input string, argv ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := t.command(argv...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", strings.Join(argv, " "), err, &stderr)
	}
	return string(out), nil
}
