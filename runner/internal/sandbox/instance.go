package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"
)

// pollInterval is how often a sandbox's usage is compared with its limits.
const pollInterval = 200 * time.Millisecond

// Instance is one command in a [Box]. Start Cmd, call [Instance.Supervise] if
// that succeeds, and always call [Instance.Close].
type Instance struct {
	Cmd *exec.Cmd
	box Box
	// info is the read end of bubblewrap's --info-fd.
	info  *os.File
	proxy *proxy

	closed    chan struct{}
	monitor   sync.WaitGroup
	violation error
}

// NewInstance prepares to run argv in dir with the variables in env.
func (b Box) NewInstance(dir string, env, argv []string) (*Instance, error) {
	info, infoWriter, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	b.Limits = ApplyDefaults(b.Limits)
	instance := &Instance{box: b, info: info, closed: make(chan struct{})}
	files, prefix := []*os.File{infoWriter}, getRlimitCommand(b.Limits)
	if b.Network {
		self, err := os.Executable()
		if err == nil {
			instance.proxy, err = newProxy(env)
		}
		if err != nil {
			info.Close()
			infoWriter.Close()
			return nil, fmt.Errorf("prepare the sandbox's proxy: %w", err)
		}
		b.ReadOnly, env = append(slices.Clone(b.ReadOnly), self), slices.Concat(env, proxyVariables)
		files, prefix = append(files, instance.proxy.sandboxEnd), slices.Concat([]string{self, ListenSubcommand}, prefix)
	}
	// env is set inside: it may name the pull request's libraries, which bwrap itself must not load.
	inside := slices.Concat(prefix, []string{"/usr/bin/env", "-i"}, env, argv)
	instance.Cmd = exec.Command("bwrap", slices.Concat([]string{"--info-fd", "3"}, b.getOptions(dir), inside)...)
	instance.Cmd.Env, instance.Cmd.ExtraFiles = []string{}, files
	return instance, nil
}

// Supervise serves the sandbox's proxy, and kills the sandbox if it exceeds a limit.
func (i *Instance) Supervise() {
	i.closeChildFiles()
	if i.proxy != nil {
		go i.proxy.serve()
	}
	i.monitor.Go(func() {
		var info struct {
			PID int `json:"child-pid"`
		}
		if json.NewDecoder(i.info).Decode(&info) != nil { // bwrap has failed, and printed why
			return
		}
		for ticks := time.Tick(pollInterval); i.violation == nil; {
			select {
			case <-i.closed:
				i.violation = i.box.Storage.checkSize(i.box.Limits.DiskBytes)
				return
			case <-ticks:
			}
			if i.violation = checkProcesses(fmt.Sprintf("/proc/%d/root", info.PID), i.box.Limits); i.violation == nil {
				i.violation = i.box.Storage.checkSize(i.box.Limits.DiskBytes)
			}
		}
		_ = i.Cmd.Process.Kill() // the PID namespace ends with bwrap
	})
}

// Close is called once Cmd has ended. It returns the limit that was exceeded, if any.
func (i *Instance) Close() error {
	i.closeChildFiles()
	close(i.closed)
	_ = i.info.SetReadDeadline(time.Now().Add(time.Second))
	i.monitor.Wait()
	i.info.Close()
	if i.proxy != nil {
		i.proxy.close()
	}
	return i.violation
}

func (i *Instance) closeChildFiles() {
	for _, file := range i.Cmd.ExtraFiles {
		file.Close()
	}
}

// Check returns an error unless a build's sandbox can start on this host.
func Check(ctx context.Context) error {
	directory, err := os.MkdirTemp("", "perfbot-")
	if err != nil {
		return err
	}
	defer os.Remove(directory)
	instance, err := Box{Storage: NewStorage(directory), Network: true}.NewInstance("/", nil, []string{"/bin/sh", "-c", ":"})
	if err != nil {
		return err
	}
	defer instance.Close()
	cmd := exec.CommandContext(ctx, "bwrap", instance.Cmd.Args[1:]...)
	cmd.Env, cmd.ExtraFiles = instance.Cmd.Env, instance.Cmd.ExtraFiles
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s (%w)", bytes.TrimSpace(output), err)
	}
	return nil
}
