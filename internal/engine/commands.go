package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/store"
)

// CommandError is the answer to a command that cannot be carried out.
type CommandError string

func (r CommandError) Error() string { return string(r) }

// HandleCommand carries out a command from GitHub once, and returns the reply to it.
func (e *Engine) HandleCommand(ctx context.Context, command finding.Command) (reply string, err error) {
	err = e.Store.Transact(ctx, func(tx store.Queries) error {
		obeyed := "command/" + command.ID
		if reply, err = tx.Bookmark(ctx, obeyed); err != nil || reply != "" {
			return err
		}
		reply, err = e.carryOut(ctx, tx, command)
		if refusal, ok := errors.AsType[CommandError](err); ok {
			reply = "Not done: " + string(refusal) + "."
		} else if err != nil {
			return err
		}
		return tx.SetBookmark(ctx, obeyed, reply)
	})
	return reply, err
}

// Command carries out a command from the command line.
func (e *Engine) Command(ctx context.Context, command finding.Command) (reply string, err error) {
	err = e.Store.Transact(ctx, func(tx store.Queries) error {
		reply, err = e.carryOut(ctx, tx, command)
		return err
	})
	return reply, err
}

func (e *Engine) carryOut(ctx context.Context, tx store.Queries, command finding.Command) (string, error) {
	var f *finding.Finding
	if command.Finding != 0 {
		stored, err := tx.Finding(ctx, command.Finding)
		if errors.Is(err, store.ErrNotFound) {
			return "", CommandError(fmt.Sprintf("there is no finding %d", command.Finding))
		} else if err != nil {
			return "", err
		}
		f, command.Suite = &stored, stored.Suite
	}
	switch {
	case command.Verb == finding.VerbCompare:
		return e.comparePull(ctx, tx, command)
	case command.Verb == finding.VerbMute:
		return e.mute(ctx, tx, command)
	case command.Verb == finding.VerbRerun && (f == nil || f.Kind == finding.Broken || f.Kind == finding.Environment):
		return "A run is queued.", e.enqueue(ctx, tx, bench.Request{Suite: command.Suite, Kind: bench.Night})
	case f == nil:
		return "", CommandError("this works only on the issue of a finding")
	case !f.Live():
		return "", CommandError("this finding is " + string(f.State) + " already")
	case command.Verb == finding.VerbAccept || command.Verb == finding.VerbClose:
		return e.settle(ctx, tx, f, command)
	default:
		return e.lookAgain(ctx, tx, f, command.Verb)
	}
}

// settle accepts a finding, or notes that its issue was closed as done.
func (e *Engine) settle(ctx context.Context, tx store.Queries, f *finding.Finding, command finding.Command) (string, error) {
	event := finding.Event{Kind: finding.Accept, At: e.Now(), By: command.By, Reason: command.Reason}
	if command.Verb == finding.VerbClose {
		event.Kind = finding.Close
	}
	f.Apply(event)
	if err := acceptLevels(ctx, tx, *f); err != nil {
		return "", err
	}
	reply := "Accepted: this level is the new baseline."
	switch {
	case f.State != finding.Accepted:
		reply = "The next run will check that this has recovered."
	case f.Breakage != nil && f.Breakage.LostGPU:
		if err := tx.ForgetGPUs(ctx); err != nil {
			return "", err
		}
		reply = "Accepted: this host is measured without a GPU from now on."
	case f.Breakage != nil:
		reply = "Accepted: this failure is not reported again while it lasts."
	}
	return reply, tx.SaveFinding(ctx, f)
}

// lookAgain queues a rerun or a further bisection of a finding.
func (e *Engine) lookAgain(ctx context.Context, tx store.Queries, f *finding.Finding, verb finding.Verb) (string, error) {
	reply := "A rerun is queued; this issue will show its result."
	if verb == finding.VerbBisect {
		if len(f.Culprits) < 2 {
			return "", CommandError("there is no range of commits to search")
		}
		f.Narrowing, reply = true, "A bisection is queued; this issue will show its result."
	}
	f.CheckedAt = ""
	if err := e.enqueue(ctx, tx, bench.Request{Suite: f.Suite, Kind: bench.Recheck}); err != nil {
		return "", err
	}
	return reply, tx.SaveFinding(ctx, f)
}

func (e *Engine) mute(ctx context.Context, tx store.Queries, command finding.Command) (string, error) {
	series, err := tx.Series(ctx, command.Suite)
	if err != nil {
		return "", err
	}
	pattern, matched, suites := bench.Glob(command.Benchmark), map[string]bool{}, map[string]bool{}
	for _, s := range series {
		if pattern.MatchString(s.Name) {
			matched[s.Name], suites[s.Suite] = true, true
		}
	}
	if len(matched) == 0 {
		return "", CommandError("no benchmark has that name; give it whole, or use `*` for any text")
	}
	mute, until := finding.Mute{Pattern: command.Benchmark}, "for good"
	if command.Duration != 0 {
		mute.Until = e.Now().Add(command.Duration)
		until = "until " + mute.Until.UTC().Format(time.DateTime) + " UTC"
	}
	for mute.Suite = range suites {
		if err := tx.SaveMute(ctx, mute); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("Muted %s (matching benchmarks: %d).", until, len(matched)), nil
}

func (e *Engine) comparePull(ctx context.Context, tx store.Queries, command finding.Command) (string, error) {
	queued := false
	for _, suite := range e.configured() {
		if e.Notifier.Watches(suite) {
			request := bench.Request{Suite: suite.Name, Kind: bench.PullRequest, Ref: command.SHA, Base: command.BaseBranch, Pull: command.Pull}
			if err := e.enqueue(ctx, tx, request); err != nil {
				return "", err
			}
			queued = true
		}
	}
	if !queued {
		return "", CommandError("no suite watches this repository")
	}
	return "A comparison of " + bench.ShortSHA(command.SHA) + " with its merge base is queued.", nil
}

func (e *Engine) enqueue(ctx context.Context, tx store.Queries, request bench.Request) error {
	if _, known := bench.FindSuite(e.configured(), request.Suite); !known {
		return CommandError("this suite is no longer configured")
	}
	_, err := tx.Enqueue(ctx, request, e.Now())
	if errors.Is(err, store.ErrQueueFull) {
		return CommandError(err.Error())
	}
	return err
}
