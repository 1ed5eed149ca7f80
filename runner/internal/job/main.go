package job

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/redact"
	"github.com/perfbot/perfbot/runner/internal/host"
	"github.com/perfbot/perfbot/runner/internal/isolation"
	"github.com/perfbot/perfbot/runner/internal/proc"
	"github.com/perfbot/perfbot/runner/internal/sandbox"
)

type job struct {
	Spec
	names      names
	supervisor *proc.Supervisor
	// scratch holds the files through which commands talk to the job.
	scratch string
	// policy is what is hidden from commands outside a sandbox.
	policy   isolation.Policy
	redactor *redact.Set
	logs     logRegistry
	ending   sync.Mutex

	// mu guards the maps, which save computing their values for every process.
	mu       sync.Mutex
	environs map[Build][]string
	storages map[string]*sandbox.Storage
}

// Main does the job on standard input, and returns an exit status.
func Main() int {
	j := &job{environs: map[Build][]string{}, storages: map[string]*sandbox.Storage{}}
	if err := json.NewDecoder(os.Stdin).Decode(&j.Spec); err != nil {
		fmt.Fprintln(os.Stderr, "this command is perfbot's own, and expects a job on standard input:", err)
		return 2
	}
	if exitStatus, hasRun := j.rerunInUserNamespace(); hasRun {
		return exitStatus
	}
	j.redactor = redact.New(j.Suite.SecretValues()...)
	j.names = newNames(j.Suite, j.Only)
	j.send(Event{})
	result, err := j.run()
	if err != nil {
		result.Failure = j.blame(err)
	}
	j.ending.Lock()
	j.cleanUp()
	j.send(Event{Result: &result})
	return 0
}

func (j *job) run() (result Result, err error) {
	if len(j.CPUs) > 0 {
		host.RunOn(j.CPUs)
	} else {
		j.CPUs = host.CPUs()
	}
	if j.supervisor, err = proc.NewSupervisor(); err != nil {
		return result, fmt.Errorf("supervise child processes: %w", err)
	}
	if j.scratch, err = os.MkdirTemp(scratchParent(), "perfbot-"); err != nil {
		return result, err
	}
	j.endWithParent()
	if j.Inspect {
		return j.inspectHost()
	}
	start := time.Now()
	lock, err := host.Lock(j.Build == nil, func() { j.send(Event{Doing: "waiting for other work on this host"}) })
	if err != nil {
		return result, err
	}
	defer lock.Close()
	result.Waited = time.Since(start)
	if _, err := j.isolateCommands(); err != nil { // after the wait, so that it covers the newest files
		return result, err
	}
	switch {
	case j.Build != nil:
		result.Dependencies, err = j.build()
	case j.Measure != nil:
		result.Measurement, err = j.measure()
		result.Tuning = j.Measure.Tuning
	case j.Profile != nil:
		result.Profile, err = j.profile()
	}
	return result, err
}

func (j *job) inspectHost() (Result, error) {
	description, err := j.isolateCommands()
	if err != nil {
		return Result{}, err
	}
	device, state, err := j.awaitGPU(Build{}, 0)
	facts := bench.Facts{IsolationFact: description}
	maps.Copy(facts, device.Facts())
	return Result{Measurement: bench.Measurement{Facts: facts, Conditions: state}}, err
}

// scratchParent leaves room for a socket's path, which has at most 107 bytes.
func scratchParent() string {
	if len(os.TempDir()) > 64 {
		return "/tmp"
	}
	return os.TempDir()
}

func (j *job) endWithParent() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGPIPE)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		j.abort("perfbot has gone")
	}()
	go func() { j.abort("got the signal: " + (<-signals).String()) }()
}

// abort ends the job without a result, so that no commit is blamed for the
// commands that it kills.
func (j *job) abort(why string) {
	j.ending.Lock()
	j.cleanUp()
	fmt.Fprintln(os.Stderr, "the job stopped:", why)
	os.Exit(1)
}

func (j *job) cleanUp() {
	if j.supervisor != nil {
		j.supervisor.Shutdown()
	}
	j.logs.flushAll()
	_ = os.RemoveAll(j.scratch)
}

// blame keeps a commit from being blamed for the host's faults.
func (j *job) blame(err error) *Failure {
	failure, ok := errors.AsType[*Failure](err)
	if !ok {
		return &Failure{Cause: err.Error()}
	}
	if strings.Contains(strings.ToLower(failure.Log), syscall.ENOSPC.Error()) || host.DiskFull(j.anyBuild().Dir) {
		return &Failure{Cause: "the disk is full: a command " + failure.Cause}
	}
	if j.anyBuild().SandboxHome != "" && strings.HasPrefix(failure.Log, sandbox.ErrorPrefix) {
		return &Failure{Cause: "the sandbox cannot start: " + failure.Log}
	}
	return failure
}

func (j *job) anyBuild() *Build { return j.listBuilds()[0] }
