package turns

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
)

// Suite is a program's benchmarks.
type Suite struct {
	// Facts describe the environment, such as "gpu" or a library's version.
	Facts map[string]string
	Cases []Case
}

// Case is one benchmark.
type Case struct {
	Name string
	// Twin optionally names another case as the reference: the difference
	// between the two is this case's overhead.
	Twin string
	// Calls is the size of a block, which should last about a millisecond.
	// Zero has it calibrated.
	Calls int
	// Once is for a case that takes seconds: perfbot then times one block in
	// each process, with no warm-up or counts.
	Once bool
	// Whole, if set, says why the case cannot be interleaved on one CPU, as when
	// it starts threads or processes. perfbot then runs it unpinned.
	Whole string
	// Setup runs once, untimed, when the case is first wanted.
	Setup func() (Block, error)
}

// Block is a case that is ready to be timed. All its functions run on one
// operating-system thread.
type Block struct {
	// Run does the operation calls times. Only Run is timed.
	Run func(calls int) error
	// Drain, if set, follows each Run, to wait for work that Run only queued.
	Drain func() error
	// Counters maps a unit, such as "allocs/op", to its counter.
	Counters map[string]Counter
	// Rate, if set, is a unit such as "steps/s" under which the calls per
	// second are reported as well.
	Rate string
}

// A Counter calls run and returns how many times something happened meanwhile.
type Counter func(run func()) uint64

// Allocations is the [Counter] of Go heap allocations.
func Allocations(run func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return after.Mallocs - before.Mallocs
}

// Skip is the error with which a case says why it cannot run on this host.
type Skip string

func (s Skip) Error() string { return string(s) }

// Run serves perfbot's requests if perfbot started the program. Otherwise it
// measures the cases itself, writes a table to out, and fails if any case did.
func (s Suite) Run(out io.Writer) error {
	p, err := newPlayer(s.Cases)
	if err != nil {
		return err
	}
	done := make(chan error)
	go func() {
		// Never unlocked: a thread that may have been pinned to one CPU ends
		// with this goroutine rather than going back to the scheduler.
		runtime.LockOSThread()
		if os.Getenv(SocketVariable) != "" {
			done <- Serve(s.getHello(), p.take)
		} else {
			done <- s.printTable(p, out)
		}
	}()
	return <-done
}

// Wanted returns the cases named in the file $PERFBOT_ONLY, or all of them if
// that is not set. Names that the suite lacks are ignored, since the list may
// come from another commit, but at least one must match.
func (s Suite) Wanted() ([]Case, error) {
	path := os.Getenv(OnlyVariable)
	if path == "" {
		return s.Cases, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("$%s must name a file of case names: %w", OnlyVariable, err)
	}
	names := map[string]bool{}
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		names[strings.TrimSpace(line)] = true
	}
	var wanted []Case
	for _, c := range s.Cases {
		if names[c.Name] {
			wanted = append(wanted, c)
		}
	}
	if len(wanted) == 0 {
		return nil, errors.New(path + " names none of this program's cases; unset $" + OnlyVariable + " to see them all")
	}
	return wanted, nil
}
