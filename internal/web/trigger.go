package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/store"
)

const (
	maxBodyBytes = 16 << 10
	maxFetches   = 2
	// refTimeout allows for the first clone of a large repository.
	refTimeout = 10 * time.Minute
)

// plainRef has none of the characters that git forbids in a name, so it is
// neither an option, a refspec nor an expression such as main~3.
var plainRef = regexp.MustCompile(`^[^-\pC ~^:?*\[\\][^\pC ~^:?*\[\\]*$`)

type triggerBody struct {
	Suite string `json:"suite"`
	Ref   string `json:"ref"`
}

// triggered is the run that Location names, and all that were asked for.
type triggered struct {
	bench.Run
	Runs []bench.Run `json:"runs"`
}

func (s *server) trigger(w http.ResponseWriter, r *http.Request) error {
	body, err := readTrigger(w, r)
	if err != nil {
		return err
	}
	suites, err := s.suitesFor(body)
	if err != nil {
		return err
	}
	request := bench.Request{Kind: bench.Night}
	if body.Ref != "" {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(refTimeout + time.Minute)) // a writer without deadlines needs none
		if err := s.checkRef(suites[0], body.Ref); err != nil {
			return err
		}
		request = bench.Request{Kind: bench.Compare, Ref: body.Ref}
	}
	runs, err := s.enqueue(r.Context(), suites, request)
	if err != nil {
		return err
	}
	s.Wake()
	last := runs[len(runs)-1]
	w.Header().Set("Location", fmt.Sprintf("/api/runs/%d", last.ID))
	return writeJSON(w, http.StatusAccepted, triggered{last, runs})
}

func readTrigger(w http.ResponseWriter, r *http.Request) (body triggerBody, err error) {
	if r.URL.RawQuery != "" {
		return body, refuse(http.StatusBadRequest, "suite and ref go in a JSON body, not in the address")
	}
	text, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		// MaxBytesReader cannot ask for this through a wrapped writer, and without it
		// the server waits for the rest of the body before it answers.
		w.Header().Set("Connection", "close")
		return body, refuse(http.StatusRequestEntityTooLarge, "the body is larger than %d bytes", maxBodyBytes)
	}
	text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\uFEFF")))
	if err == nil && len(text) > 0 {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.DisallowUnknownFields()
		if err = decoder.Decode(&body); err == nil && decoder.InputOffset() < int64(len(text)) {
			err = errors.New("text follows the object")
		}
	}
	if err != nil {
		return body, refuse(http.StatusBadRequest, `the body must be empty, or JSON such as {"suite": "NAME", "ref": "BRANCH"}: %v`, err)
	}
	return body, nil
}

// suitesFor returns the suites that a trigger means: at least one, and exactly
// one if it names a ref.
func (s *server) suitesFor(body triggerBody) ([]bench.Suite, error) {
	if suite, ok := bench.FindSuite(s.Suites, body.Suite); ok {
		return []bench.Suite{suite}, nil
	}
	names := strings.Join(s.configured(), ", ")
	switch {
	case len(s.Suites) == 0:
		return nil, refuse(http.StatusBadRequest, "no suite is configured; add a [[suite]] to the config")
	case body.Suite != "":
		return nil, refuse(http.StatusBadRequest, "no suite named %q is configured; choose from %s", body.Suite, names)
	case body.Ref != "" && len(s.Suites) > 1:
		return nil, refuse(http.StatusBadRequest, "a ref needs its suite; choose from %s", names)
	}
	return s.Suites, nil
}

func (s *server) configured() []string {
	names := make([]string, len(s.Suites))
	for i, suite := range s.Suites {
		names[i] = suite.Name
	}
	return names
}

// checkRef asks the remote once for all equal requests that arrive together.
func (s *server) checkRef(suite bench.Suite, ref string) error {
	unknown := refuse(http.StatusBadRequest, "%q is not a branch or tag of suite %s, nor a commit on one", ref, suite.Name)
	if utf8.RuneCountInString(ref) > 255 || !plainRef.MatchString(ref) || strings.Contains(ref, "..") || strings.Contains(ref, "@{") {
		return unknown
	}
	_, err, _ := s.refChecks.Do(ref+" "+suite.Name, func() (any, error) {
		ctx, cancel := context.WithTimeout(s.lifetime, refTimeout)
		defer cancel()
		return nil, s.fetching.do(ctx, func() error {
			known, err := s.CheckRef(ctx, suite, ref)
			switch {
			case s.lifetime.Err() != nil:
				return s.lifetime.Err()
			case err != nil:
				slog.Warn("could not check a ref", "suite", suite.Name, "ref", ref, "error", err)
				return refuse(http.StatusBadGateway, "could not fetch the repository of suite %s; perfbot's log says why", suite.Name)
			case !known:
				return unknown
			}
			return nil
		})
	})
	return err
}

func (s *server) enqueue(ctx context.Context, suites []bench.Suite, request bench.Request) ([]bench.Run, error) {
	s.enqueueing.Lock()
	defer s.enqueueing.Unlock()
	runs := make([]bench.Run, len(suites))
	return runs, s.Store.Transact(ctx, func(tx store.Queries) (err error) {
		for i, suite := range suites {
			request.Suite = suite.Name
			if runs[i], err = tx.Enqueue(ctx, request, s.Now()); err != nil {
				return err
			}
		}
		return nil
	})
}

// cancel answers 202 while the run has yet to stop.
func (s *server) cancel(w http.ResponseWriter, r *http.Request) error {
	run, err := s.Store.CancelRun(r.Context(), pathID(r), s.Now())
	switch {
	case err != nil:
		return err
	case !run.Finished():
		s.Wake()
		return writeJSON(w, http.StatusAccepted, run)
	case run.Error != store.Cancelled:
		return refuse(http.StatusConflict, "run %d has ended already", run.ID)
	}
	return writeJSON(w, http.StatusOK, run)
}
