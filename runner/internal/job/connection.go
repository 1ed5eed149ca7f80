package job

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/internal/harness"
	"github.com/perfbot/perfbot/runner/turns"
)

const (
	maxLine      = 16 << 20
	maxName      = 4096
	maxTwinChain = 16
)

// connection is one offer of cases by a process that speaks the protocol.
type connection struct {
	net.Conn
	lines *bufio.Scanner
	// listings are by present name, with present names for their twins.
	listings map[string]turns.Listing
}

// readHandshake reads the program's hello. A case with an unusable name fails,
// and the others stay on offer.
func (s *side) readHandshake(conn net.Conn) error {
	s.connection = &connection{Conn: conn, lines: bufio.NewScanner(conn), listings: map[string]turns.Listing{}}
	s.connection.lines.Buffer(nil, maxLine)
	s.connectionCount++
	var hello turns.Hello
	if err := s.exchange(nil, &hello); err != nil {
		return s.fail(err)
	}
	if hello.Protocol != turns.Protocol {
		return s.fail(fmt.Errorf("speaks version %d of the interleaving protocol, not %d", hello.Protocol, turns.Protocol))
	}
	if len(hello.Cases) == 0 {
		return s.fail(errors.New("gave no results: its hello lists no case"))
	}
	listed, nameCounts, twinOf := map[string]bool{}, map[string]int{}, map[string]string{}
	for _, c := range hello.Cases {
		listed[s.normalizeName(c.Name)], twinOf[c.Name] = true, c.Twin
		nameCounts[c.Name]++
	}
	for _, c := range hello.Cases {
		name := s.job.names.present(s.normalizeName(c.Name), listed)
		switch {
		case c.Name == "":
			s.failCase("(unnamed)", "the case has an empty name")
		case max(len(c.Name), len(c.Twin)) > maxName:
			s.failCase(truncate(name, 100), fmt.Sprintf("its name or its twin's has more than %d bytes", maxName))
		case nameCounts[c.Name] > 1:
			s.failCase(name, duplicateNameReason)
		case len(getTwinChain(c.Name, twinOf)) > maxTwinChain:
			s.failCase(name, fmt.Sprintf("it starts a chain of more than %d twins", maxTwinChain))
		default:
			c.Twin = s.job.names.present(s.normalizeName(c.Twin), listed)
			s.connection.listings[name] = c
			if s.connectionIndexes[name] == 0 {
				s.connectionIndexes[name] = s.connectionCount
			}
		}
	}
	maps.Copy(s.own.Facts, hello.Facts)
	return nil
}

const duplicateNameReason = "two benchmarks have this name; give each its own"

func (s *side) failCase(name, reason string) {
	s.own.Missing = append(s.own.Missing, bench.Missing{Name: name, Failed: true, Reason: reason})
}

// offersAny reports whether the name of any case now on offer satisfies matches.
func (s *side) offersAny(matches func(name string) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(s.connection.listings)), matches)
}

// isRepeating reports whether the process offers no case for the first time.
func (s *side) isRepeating() bool {
	return !s.offersAny(func(name string) bool { return s.connectionIndexes[name] == s.connectionCount })
}

// getTwinChain returns a case, its twin, that one's twin and so on, each once.
func getTwinChain(name string, twinOf map[string]string) []string {
	chain := []string{name}
	for twin := twinOf[name]; twin != "" && len(chain) <= maxTwinChain && !slices.Contains(chain, twin); twin = twinOf[twin] {
		chain = append(chain, twin)
	}
	return chain
}

// exchange sends a request, unless it is nil, and reads the next line.
func (s *side) exchange(request *turns.Request, answer any) error {
	deadline, stop := s.clock()
	defer stop()
	c := s.connection
	_ = c.SetDeadline(deadline)
	if request != nil {
		_ = json.NewEncoder(c).Encode(request) // reading tells why it failed
	}
	if c.lines.Scan() && c.lines.Err() == nil {
		if err := json.Unmarshal(c.lines.Bytes(), answer); err != nil {
			return fmt.Errorf("broke the interleaving protocol with %.100q: %w", c.lines.Bytes(), err)
		}
		return nil
	}
	switch err := c.lines.Err(); {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return errTimeout
	case errors.Is(err, bufio.ErrTooLong):
		return errors.New("sent a line of more than 16 MB")
	case request != nil && harness.ReportsCrashes(s.job.Suite):
		return errCrashed
	}
	return s.getDisconnectError()
}

// errCrashed ends a block whose failure the adapter reports in its next connection.
var errCrashed = errors.New("the benchmark's process has ended")

// getDisconnectError explains a connection that the program closed.
func (s *side) getDisconnectError() error {
	select {
	case <-s.process.Exited:
		if err := s.stop(); err != nil {
			return err
		}
	case <-time.After(10 * time.Second): // time to write a core dump
	}
	return fmt.Errorf("closed the $%s socket before replying", turns.SocketVariable)
}
