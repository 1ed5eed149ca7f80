package notifier

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/notifier/internal/api"
)

// answer deals with the commands in one comment.
func (x *exchange) answer(ctx context.Context, c api.Comment, obey Obey) error {
	commands, id := commandsIn(c.Body), fmt.Sprintf("comment/%d", c.ID)
	if len(commands) == 0 || strings.Contains(c.Body, markerStart) && x.ours(ctx, c.User) {
		return nil
	}
	reply := x.records.of("reply/" + id)
	if reply.Done || reply.Comment != 0 {
		return nil
	}
	place, allowed, err := x.authorise(ctx, c)
	if errors.Is(err, api.ErrPermissionLookupForbidden) {
		// Retrying would let any commenter fail every poll, and would run the
		// command whenever the account gains write access, however late.
		slog.Warn("ignored a command", "issue", c.Number(), "error", err)
	} else if err != nil {
		return err
	}
	if !allowed {
		// Strangers get no answer, or anyone could make perfbot post.
		reply.Done = true
		return x.save(ctx, reply)
	}
	// Any writer can edit anyone's comment, so the words may not be the author's.
	text := "That comment was edited, so it is not obeyed. Please give the command in a new one."
	if !c.IsEdited() {
		if text, err = x.obeyAll(ctx, id, commands, place, c.Number(), obey); err != nil {
			return err
		}
	}
	return x.acknowledge(ctx, api.Issue{Number: c.Number()}, reply, text)
}

func (x *exchange) obeyAll(ctx context.Context, id string, commands []string, place finding.Command, number int, obey Obey) (string, error) {
	if len(commands) > maxCommands {
		return fmt.Sprintf("Nothing was done: one comment may give at most %d commands.", maxCommands), nil
	}
	var replies []string
	for i, text := range commands {
		place.ID = x.commandID(fmt.Sprintf("%s/%d", id, i))
		command, reply := parseCommand(text, place)
		if reply == "" {
			var err error
			if reply, err = x.obey(ctx, x.issueRecord(number), command, obey); err != nil {
				return "", err
			}
		}
		replies = append(replies, reply)
	}
	return strings.Join(replies, "\n\n"), nil
}

// commandID makes an ID unique across repositories.
func (x *exchange) commandID(id string) string { return x.destination() + "/" + id }

// obey returns the reply as it is to be posted.
func (x *exchange) obey(ctx context.Context, r *record, command finding.Command, obey Obey) (string, error) {
	if command.Verb == finding.VerbAccept || command.Verb == finding.VerbClose {
		// The reply tells of the accept, so Publish need not.
		r.Answered = &answered{command.ID, command.By}
		if err := x.save(ctx, r); err != nil {
			return "", err
		}
	}
	reply, err := obey(ctx, command)
	return x.renderer(command.Suite).Reply(reply), err
}

func (x *exchange) acknowledge(ctx context.Context, on api.Issue, reply *record, text string) error {
	if strings.TrimSpace(text) != "" {
		if err := x.comment(ctx, on, reply, text); !api.Says(err, "deleted") {
			return err
		}
	}
	reply.Done = true
	return x.save(ctx, reply)
}

// authorise reports whether a comment is a maintainer's, in a place where
// commands count, and returns a command that says where that is.
func (x *exchange) authorise(ctx context.Context, c api.Comment) (place finding.Command, allowed bool, err error) {
	place.By = c.User.Login
	r := x.issueRecord(c.Number())
	if place.By == "" || r == nil && !slices.ContainsFunc(x.options.Suites, x.Watches) {
		return place, false, nil
	}
	if allowed, err = x.github.CanWrite(ctx, place.By); err != nil || !allowed {
		return place, false, err
	}
	if r != nil {
		place.Finding, place.Suite = r.Finding, r.Suite
		return place, true, nil
	}
	pull, err := x.github.Pull(ctx, c.Number())
	if api.Status(err) == http.StatusNotFound {
		return place, false, nil
	}
	place.Pull, place.BaseBranch = pull.Number, pull.Base.Ref
	return place, err == nil, err
}

// issueRecord returns the record of one of our issues, or nil.
func (x *exchange) issueRecord(number int) *record {
	for _, r := range x.records {
		if r.Number == number && number != 0 {
			return r
		}
	}
	return nil
}
