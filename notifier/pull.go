package notifier

import (
	"context"
	"fmt"
	"net/http"

	"github.com/google/go-github/v60/github"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/notifier/internal/api"
)

func pullKey(run bench.Run) string { return fmt.Sprintf("pull/%d/%s", run.Pull, run.Suite) }

func (n *Notifier) watchesSuite(name string) bool {
	suite, _ := bench.FindSuite(n.options.Suites, name)
	return n.Watches(suite)
}

// publishPull keeps a pull request's comment and commit status current. They
// take different permissions, so each is tried whatever became of the other.
func (x *exchange) publishPull(ctx context.Context, outcome finding.Outcome) {
	run := outcome.Run
	if !x.watchesSuite(run.Suite) {
		return
	}
	report, err := x.renderer(run.Suite).Pull(outcome)
	if err != nil {
		x.failures = append(x.failures, err)
		return
	}
	r := x.records.of(pullKey(run))
	x.try(ctx, fmt.Sprintf("commenting on pull request %d", run.Pull), func() error {
		return x.syncComment(ctx, api.Issue{Number: run.Pull}, r, report.Comment)
	})
	x.try(ctx, fmt.Sprintf("setting the status of pull request %d", run.Pull), func() error {
		if old := r.Status; old.State == "pending" && old.SHA != run.Ref {
			// Otherwise the older commit would stay pending for ever.
			if err := x.setStatus(ctx, r, run.Suite, commitStatus{old.SHA, "error", "Superseded by " + bench.ShortSHA(run.Ref)}); err != nil {
				return err
			}
		}
		return x.setStatus(ctx, r, run.Suite, commitStatus{run.Ref, report.State, report.Description})
	})
}

func (x *exchange) syncComment(ctx context.Context, on api.Issue, r *record, text string) error {
	if r.Text == digest(text) {
		return nil
	}
	// A lock that kept out an earlier result may have been lifted.
	r.Done = false
	if err := x.comment(ctx, on, r, text); err != nil || r.Text == digest(text) {
		return err
	}
	if !r.Done {
		// Until the edit is known to have worked, either text may be there.
		r.Text = ""
		if err := x.save(ctx, r); err != nil {
			return err
		}
		err := x.github.EditComment(ctx, r.Comment, x.marker(r.Key).sign(text))
		if api.Status(err) == http.StatusNotFound {
			r.Comment = 0
			return x.comment(ctx, on, r, text)
		}
		if err != nil && !api.CommentsClosed(err) {
			return err
		}
	}
	r.Text = digest(text)
	return x.save(ctx, r)
}

func (x *exchange) setStatus(ctx context.Context, r *record, suite string, status commitStatus) error {
	if r.Status == status {
		return nil
	}
	request := github.RepoStatus{State: &status.State, Description: &status.Description, Context: new("perfbot/" + suite)}
	if r.URL != "" {
		request.TargetURL = &r.URL
	}
	// A commit that was force-pushed away, or has all its 1,000 statuses, will
	// never take one.
	if err := x.github.SetStatus(ctx, status.SHA, request); err != nil && !api.Says(err, "no commit found") && !api.Says(err, "maximum number of statuses") {
		return err
	}
	r.Status = status
	return x.save(ctx, r)
}
