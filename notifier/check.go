package notifier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-github/v60/github"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/notifier/internal/api"
)

// Check tries out the token's permissions. GitHub lists none for most tokens,
// so writes are tried with content that it must reject: 422 means that the
// permission is there, and nothing is created.
func (n *Notifier) Check(ctx context.Context) []bench.Diagnosis {
	n.turn.Lock()
	defer n.turn.Unlock()
	if n.github == nil {
		return []bench.Diagnosis{{Name: "GitHub", OK: true, Detail: "not configured; reports are written to " + n.options.Dir}}
	}
	repository, err := n.checkRepository(ctx)
	login := n.github.Login(ctx)
	all := []bench.Diagnosis{diagnose("GitHub repository", false, err, fmt.Sprintf("%s, as %s", repository.FullName, cmp.Or(login, "an unnamed token")))}
	if err != nil {
		return all
	}
	_, err = n.github.CreateIssue(ctx, "", "", nil)
	all = append(all, diagnose("GitHub issues", false, rejected(err), "may be opened"))
	_, err = n.github.CanWrite(ctx, cmp.Or(login, repository.Owner.Login))
	all = append(all, diagnose("GitHub commands", true, err, "commenters' access can be looked up"))
	if !slices.ContainsFunc(n.options.Suites, n.Watches) {
		return all
	}
	err = n.github.SetStatus(ctx, strings.Repeat("0", 40), github.RepoStatus{State: new("pending")})
	return append(all, diagnose("GitHub commit statuses", true, rejected(err), "may be set"), n.checkPulls(ctx))
}

func (n *Notifier) checkRepository(ctx context.Context) (api.Repository, error) {
	repository, err := n.github.Repository(ctx)
	switch {
	case err != nil:
	case repository.Archived:
		err = errors.New("it is archived; unarchive it, or set github.repo to another")
	case !repository.HasIssues:
		err = errors.New("its issues are disabled; turn them on in its settings")
	}
	return repository, err
}

func (n *Notifier) checkPulls(ctx context.Context) bench.Diagnosis {
	const name = "GitHub pull requests"
	number, err := n.github.SomePull(ctx)
	if err != nil || number == 0 {
		return diagnose(name, true, err, "may be read; there is none to try commenting on")
	}
	if _, err = n.github.CreateComment(ctx, api.Issue{Number: number}, ""); api.CommentsClosed(err) {
		return diagnose(name, true, nil, "may be read; the newest takes no comments, so commenting was not tried")
	}
	return diagnose(name, true, rejected(err), "may be commented on")
}

// rejected turns the expected rejection of a probe into success.
func rejected(err error) error {
	if api.Status(err) == http.StatusUnprocessableEntity {
		return nil
	}
	return err
}

func diagnose(name string, optional bool, err error, detail string) bench.Diagnosis {
	if err != nil {
		detail = err.Error()
	}
	return bench.Diagnosis{Name: name, OK: err == nil, Optional: optional, Detail: detail}
}
