package api

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-github/v60/github"
)

// Error is a request that did not succeed, or may not have.
type Error struct {
	Request string
	// Status is 0 when no reply came.
	Status  int
	Message string
	// Needs names the permission that the token lacks, if GitHub said.
	Needs string
}

func newError(request *http.Request, response *github.Response, cause error) *Error {
	e := &Error{Request: request.Method + " " + request.URL.Path, Message: cause.Error()}
	if response != nil && response.Response != nil {
		e.Status, e.Needs = response.StatusCode, response.Header.Get("X-Accepted-GitHub-Permissions")
	}
	if refusal, ok := errors.AsType[*github.ErrorResponse](cause); ok {
		e.Message = refusal.Message
		for _, detail := range refusal.Errors {
			e.Message += strings.TrimRight(fmt.Sprintf("; %s %s %s", detail.Field, detail.Code, detail.Message), " ")
		}
	}
	return e
}

// emptyReply covers the success with no content that go-github lets through.
func emptyReply(response *github.Response) error {
	return newError(response.Request, response, errors.New("the reply was empty"))
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return "GitHub did not answer: " + e.Message
	}
	return strings.TrimSpace(fmt.Sprintf("GitHub answered %s with %d %s", e.Request, e.Status, e.Message)) + e.advice()
}

func (e *Error) advice() string {
	switch {
	case e.Status == http.StatusUnauthorized:
		return " (the token is wrong or has expired; replace it)"
	case Says(e, "archived"):
		return " (unarchive the repository, or set github.repo to another)"
	case e.Status == http.StatusForbidden && e.Needs != "":
		return " (give the token the permission " + e.Needs + ")"
	case e.Status == http.StatusNotFound:
		return " (check github.repo, and that the token may see it)"
	case e.Status == http.StatusGone && Says(e, "disabled"):
		return " (turn on issues in the repository's settings)"
	case e.Status == http.StatusGone && Says(e, "version"):
		return " (upgrade perfbot)"
	case e.Status/100 == 3:
		return " (a redirect that is not safe to follow; check github.repo and github.api_url)"
	}
	return ""
}

// Status returns the HTTP status behind an error, or 0.
func Status(err error) int {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Status
	}
	return 0
}

// Says reports whether GitHub's message holds the lower-case words. Several
// different causes share one status.
func Says(err error, words string) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && strings.Contains(strings.ToLower(e.Message), words)
}

// Refused reports whether GitHub clearly did not carry out the request.
func Refused(err error) bool {
	status := Status(err)
	return status >= 300 && status < 500 && status != http.StatusRequestTimeout || status == http.StatusNotImplemented
}

// Unclear reports whether the request may or may not have been carried out.
func Unclear(err error) bool {
	_, ok := errors.AsType[*Error](err)
	return ok && !Refused(err)
}

// Hopeless reports whether other requests would now fail in the same way.
func Hopeless(err error) bool {
	return errors.Is(err, ErrLimited) || Status(err) == http.StatusUnauthorized
}
