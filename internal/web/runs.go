package web

import (
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/store"
)

// maxLogBytes is how much of a log's end is shown.
const maxLogBytes = 128 << 10

var (
	runKinds  = []string{"night", "compare", "pull_request", "recheck", "bisect", "selftest", "backfill", "import"}
	runStates = []string{"queued", "running", "done", "failed"}
)

func (s *server) runs(r *http.Request) (list[bench.Run], error) {
	q := queryOf(r)
	filter, window := store.RunFilter{Suite: q.Get("suite"), Kind: q.choice("kind", runKinds), State: q.choice("state", runStates)}, q.window()
	if q.err != nil {
		return list[bench.Run]{}, q.err
	}
	runs, total, err := s.Store.Runs(r.Context(), filter, window)
	for i := range runs {
		s.reader(r).screenRun(&runs[i])
	}
	return newList(q, runs, total), err
}

// runView is a run and, once it has ended, what it found.
type runView struct {
	bench.Run
	Report      *summary         `json:"report,omitempty"`
	Comparisons list[comparison] `json:"comparisons"`
	Findings    []findingRow     `json:"findings,omitempty"`
}

// comparison is a report's line, with the ID of its series if it has one.
type comparison struct {
	bench.Comparison
	Suite  string `json:"-"`
	Series int64  `json:"series,omitempty"`
}

func (s *server) run(r *http.Request) (v runView, err error) {
	q := queryOf(r)
	verdict, words := bench.Verdict(q.choice("verdict", verdicts)), q.words()
	outcome, err := s.Store.Outcome(r.Context(), pathID(r))
	if err != nil {
		return v, err
	}
	v.Run = outcome.Run
	s.reader(r).screenRun(&v.Run)
	if v.Finished() && v.Kind != bench.Import {
		v.Report = new(summarise(outcome))
		if v.Findings, err = s.findingRows(r.Context(), func(h store.Heading) bool { return h.Run == v.ID }); err != nil {
			return v, err
		}
	}
	wanted := slices.DeleteFunc(outcome.Report.Comparisons, func(c bench.Comparison) bool {
		return verdict != "" && c.Verdict != verdict || !matches(words, c.Name, c.Unit, c.Hardware)
	})
	var shown []bench.Comparison
	for _, c := range pageOf(q, worstFirst(wanted)).Items {
		shown = append(shown, *c)
	}
	rows, err := s.comparisons(r, v.Suite, shown)
	v.Comparisons = newList(q, rows, len(wanted))
	return v, errors.Join(q.err, err)
}

// comparisons readies a report's lines for the reader.
func (s *server) comparisons(r *http.Request, suite string, lines []bench.Comparison) (rows []comparison, err error) {
	for _, c := range lines {
		s.reader(r).screenComparison(&c)
		series, err := s.Store.SeriesOf(r.Context(), suite, c.Key, c.Hardware)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
		rows = append(rows, comparison{c, suite, series.ID})
	}
	return rows, nil
}

type logTail struct {
	Text string `json:"text"`
	// Omitted counts the bytes before Text.
	Omitted int64 `json:"omitted"`
}

// log must be reached only with the token.
func (s *server) log(r *http.Request) (logTail, error) {
	run, err := s.Store.Run(r.Context(), pathID(r))
	if err != nil {
		return logTail{}, err
	}
	file, err := os.Open(s.Store.LogPath(run.ID))
	if errors.Is(err, fs.ErrNotExist) {
		return logTail{}, nil
	} else if err != nil {
		return logTail{}, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return logTail{}, err
	}
	omitted := max(0, size-maxLogBytes)
	text, err := io.ReadAll(io.NewSectionReader(file, omitted, maxLogBytes))
	return logTail{strings.ToValidUTF8(string(text), "\uFFFD"), omitted}, err
}

type runWithLog struct {
	runView
	Log logTail
}

func (s *server) runWithLog(r *http.Request) (v runWithLog, err error) {
	if v.runView, err = s.run(r); err == nil && s.authorized(r) {
		v.Log, err = s.log(r)
	}
	return v, err
}
