package job

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/bench/formats"
	"github.com/perfbot/perfbot/runner/internal/harness"
	"github.com/perfbot/perfbot/runner/internal/proc"
	"github.com/perfbot/perfbot/runner/turns"
)

// shared is the variables, and the files that they name, that select benchmarks.
type shared struct {
	variables []string
	paths     []string
}

func (j *job) share(selected names) (shared, error) {
	if slices.ContainsFunc(slices.Collect(maps.Keys(selected.only)), hasPlaceholder) {
		selected = names{} // no program knows that name, so all run
	}
	s := shared{variables: selected.filters()}
	if selected.only == nil {
		return s, nil
	}
	only := filepath.Join(j.scratch, "only")
	s.variables, s.paths = append(s.variables, turns.OnlyVariable+"="+only), []string{only}
	return s, os.WriteFile(only, selected.onlyFile(), 0o600)
}

// side is one process of a pair.
type side struct {
	*command
	script string
	paths  []string
	socket string
	// resultsDirectory is relative to the checkout, and is set for an adapter.
	resultsDirectory string
	listener         net.Listener
	stdout           *proc.Capture // nil if the results go to files
	hasEnded         bool
	// isNarrowed says that the process was asked for some benchmarks only.
	isNarrowed bool

	// connection is the latest one; nil if the process has not connected.
	connection *connection
	// connectionIndexes has the connection, from 1, that first offered each case.
	connectionIndexes map[string]int
	connectionCount   int

	// own has what the process reported through the protocol, and fileOutput what
	// it printed or wrote. Both go into outcome once it has ended.
	own        *sideOutcome
	fileOutput bench.Output
	outcome    *sideOutcome
}

// newProcessPair prepares the processes of a pair. Of every two pairs, each side starts one.
func (m *measurementJob) newProcessPair(outcome pairOutcome, selected names) (pair processPair, err error) {
	files, err := m.share(selected)
	if err != nil {
		return nil, err
	}
	files.variables = append(files.variables, m.drawOffsetVariables()...)
	for i, build := range outcome.getBuilds() {
		s := m.newSide(build, m.Suite.Run, files)
		s.outcome, s.isNarrowed = outcome.getSides()[i], selected.only != nil
		pair = append(pair, s)
	}
	position := uint64(outcome.Index - m.Measure.Pairs[0].Index)
	if coinFlip := rand.NewPCG(m.orderSeed, position/2).Uint64(); (position+coinFlip)%2 == 0 {
		slices.Reverse(pair)
	}
	return pair, nil
}

// drawOffsetVariables varies what would otherwise be equal in every process of a
// build, and so would bias every pair alike: Python's hash seed, the stack's
// offset, which follows the environment's size, and an adapter's heap offset.
func (m *measurementJob) drawOffsetVariables() []string {
	seed := strconv.Itoa(1 + rand.N(1<<31-1))
	variables := []string{harness.SeedVariable + "=" + seed, "PERFBOT_PADDING=" + strings.Repeat("x", rand.N(4096))}
	if _, isSet := m.Suite.Env["PYTHONHASHSEED"]; !isSet {
		variables = append(variables, "PYTHONHASHSEED="+seed)
	}
	return variables
}

func (m *measurementJob) newSide(b *Build, script string, files shared) *side {
	m.processCount++
	name := fmt.Sprintf("%06d", m.processCount) // of one length, so that both sides have one stack offset
	socket := filepath.Join(m.scratch, name)
	s := &side{
		command: m.command(b, m.Suite.Timeout, files.variables...), script: script, socket: socket, paths: append([]string{socket}, files.paths...),
		connectionIndexes: map[string]int{}, own: newSideOutcome(),
	}
	s.env = append(s.env, turns.SocketVariable+"="+socket)
	if m.Suite.Harness.Name != "" {
		s.resultsDirectory = filepath.Join(harness.ResultsDirectory, name)
		s.env = append(s.env, harness.ResultsVariable+"="+filepath.Join(b.Checkout(), s.resultsDirectory))
	}
	if m.Suite.Results == "" {
		s.stdout = &proc.Capture{}
	}
	return s
}

func (s *side) launch() (err error) {
	if s.resultsDirectory != "" {
		if err := s.build.createDirectory(s.resultsDirectory); err != nil {
			return s.fail(fmt.Errorf("has no directory for its results: %w", err))
		}
	}
	if err := s.removeStaleResults(); err != nil {
		return err
	}
	if s.listener, err = net.Listen("unix", s.socket); err != nil {
		return err
	}
	return s.start(s.script, s.stdout, s.paths...)
}

func (s *side) hasConnected() bool { return s.connection != nil }

// advance lets the process run until it offers cases or ends.
func (s *side) advance() (hasOffer bool, err error) {
	if s.listener == nil {
		if err := s.launch(); err != nil {
			return false, err
		}
	}
	if s.hasConnected() {
		s.connection.Close()
	}
	conn, err := s.accept()
	if err != nil {
		return false, s.fail(err)
	}
	if conn == nil {
		s.hasEnded = true
		return false, s.collect()
	}
	return true, s.readHandshake(conn)
}

// accept returns the process's next connection, or nil once it has ended.
func (s *side) accept() (net.Conn, error) {
	deadline, stop := s.clock()
	defer stop()
	accepted := make(chan net.Conn, 1)
	go func() {
		if conn, err := s.listener.Accept(); err == nil {
			accepted <- conn
		}
	}()
	select {
	case conn := <-accepted:
		return conn, nil
	case <-s.process.Exited:
		return nil, nil
	case <-timeout(deadline):
		return nil, errTimeout
	}
}

// collect reads the results of a process that has ended.
func (s *side) collect() error {
	exitErr := s.stop()
	if exit, ok := errors.AsType[proc.Exit](exitErr); exitErr != nil && (!ok || exit.Signal() != 0) {
		return s.fail(exitErr)
	}
	var readErr error
	isAdapter := s.resultsDirectory != ""
	if isAdapter || !s.hasConnected() {
		s.fileOutput, readErr = s.readResults()
	}
	if isAdapter && errors.Is(readErr, formats.ErrNoResults) {
		if readErr = errors.New("the harness found no benchmark; check `benchmarks` and `include`"); s.hasConnected() || s.isNarrowed {
			readErr = nil
		}
	}
	s.own.isPartial = exitErr != nil || s.hasUnreadableResults
	hasResults := s.isNarrowed && s.hasConnected() || len(s.fileOutput.Results)+len(s.own.Results) > 0
	hasFailure := slices.ContainsFunc(slices.Concat(s.fileOutput.Missing, s.own.Missing), func(m bench.Missing) bool { return m.Failed })
	switch {
	case exitErr != nil && (readErr != nil || !hasResults || !hasFailure):
		return s.fail(exitErr)
	case readErr != nil:
		return s.fail(fmt.Errorf("gave no results: %w", readErr))
	}
	return nil
}

// finishSide adds what a process reported to its side's outcome.
func (m *measurementJob) finishSide(s *side, getReason func(name string) string) {
	s.own.dropFailedResults()
	s.own.merge(&sideOutcome{Output: s.fileOutput})
	for _, result := range s.own.Results {
		m.knownNames[result.Name] = true
		if reason := getReason(result.Name); reason != "" {
			s.own.methodReasons[result.Key] = reason
		}
	}
	for _, missing := range s.own.Missing {
		m.knownNames[missing.Name] = true
	}
	s.outcome.merge(s.own)
}

// close ends the process, and removes its socket and results.
func (s *side) close() {
	_ = s.stop()
	if s.listener == nil {
		return
	}
	s.listener.Close()
	if s.hasConnected() {
		s.connection.Close()
	}
	if s.resultsDirectory != "" {
		_ = s.build.removeDirectory(s.resultsDirectory) // a leftover is evicted with the build
	}
}
