package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/perfbot/perfbot/store"
)

// A refusal is an error whose text is meant for the client.
type refusal struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
}

func (r refusal) Error() string { return r.Message }

func refuse(status int, format string, args ...any) refusal {
	return refusal{status, fmt.Sprintf(format, args...)}
}

// explain turns any error into what the client may know of it.
func explain(r *http.Request, err error) refusal {
	if known, ok := errors.AsType[refusal](err); ok {
		return known
	}
	switch {
	case errors.Is(err, store.ErrNotFound):
		return refuse(http.StatusNotFound, "there is nothing at this address")
	case errors.Is(err, store.ErrQueueFull):
		return refuse(http.StatusTooManyRequests, "%v", store.ErrQueueFull)
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		return refuse(http.StatusServiceUnavailable, "perfbot is busy or stopping; try again")
	}
	slog.Error("a request failed", "path", r.URL.Path, "error", err)
	return refuse(http.StatusInternalServerError, "perfbot could not answer; its log says why")
}

// An endpoint is a handler whose errors are answered in JSON.
type endpoint func(http.ResponseWriter, *http.Request) error

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := e(w, r); err != nil {
		answer := explain(r, err)
		if answer.Status == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "10")
		}
		_ = writeJSON(w, answer.Status, answer) // a string always encodes
	}
}

func asJSON[T any](load func(*http.Request) (T, error)) endpoint {
	return func(w http.ResponseWriter, r *http.Request) error {
		view, err := load(r)
		if err != nil {
			return err
		}
		return writeJSON(w, http.StatusOK, view)
	}
}

func writeJSON(w http.ResponseWriter, status int, value any) error {
	body, err := json.Marshal(value)
	if err == nil {
		write(w, status, "application/json", append(body, '\n'))
	}
	return err
}

func write(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_, _ = w.Write(body) // fails only when the client has gone
}

// buffered holds an answer back until it is sent.
type buffered struct {
	http.ResponseWriter
	status int
	body   bytes.Buffer
}

func (b *buffered) WriteHeader(status int)      { b.status = status }
func (b *buffered) Write(p []byte) (int, error) { return b.body.Write(p) }

// Unwrap lets an http.ResponseController set the connection's deadlines.
func (b *buffered) Unwrap() http.ResponseWriter { return b.ResponseWriter }

func (b *buffered) send() {
	write(b.ResponseWriter, cmp.Or(b.status, http.StatusOK), b.Header().Get("Content-Type"), b.body.Bytes())
}
