package web

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"net/http"
	"strings"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
)

//go:embed templates static
var files embed.FS

// page is what every template is given.
type page struct {
	// View is what the API answers with.
	View    any
	Query   *query
	Section string
	Suites  []string
	Trusted bool
	Version string
}

func (s *server) addPages(mux *http.ServeMux) {
	shared := template.Must(template.New("layout.html").Funcs(s.templateFuncs()).ParseFS(files, "templates/layout.html", "templates/parts.html"))
	parse := func(name string) *template.Template {
		return template.Must(template.Must(shared.Clone()).ParseFS(files, "templates/"+name+".html"))
	}
	problem := parse("problem")
	add := func(pattern, name string, load func(*http.Request) (any, error)) {
		layout := parse(name)
		mux.Handle("GET "+pattern, s.public(func(w http.ResponseWriter, r *http.Request) error {
			view, err := load(r)
			if err != nil {
				answer := explain(r, err)
				return s.render(w, r, answer.Status, problem, answer)
			}
			return s.render(w, r, http.StatusOK, layout, view)
		}))
	}
	add("/{$}", "overview", untyped(s.overview))
	add("/series", "search", untyped(s.seriesList))
	add("/series/{id}", "series", untyped(s.series))
	add("/bindings", "bindings", untyped(s.bindings))
	add("/findings", "findings", untyped(s.findings))
	add("/findings/{id}", "finding", untyped(s.finding))
	add("/runs", "runs", untyped(s.runs))
	add("/runs/{id}", "run", untyped(s.runWithLog))
	add("/runs/new", "start", func(*http.Request) (any, error) { return s.configured(), nil })
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
}

func untyped[T any](load func(*http.Request) (T, error)) func(*http.Request) (any, error) {
	return func(r *http.Request) (any, error) { return load(r) }
}

func (s *server) render(w http.ResponseWriter, r *http.Request, status int, layout *template.Template, view any) error {
	suites, err := s.suiteNames(r.Context())
	if err != nil {
		return err
	}
	section, _, _ := strings.Cut(r.URL.Path[1:], "/")
	var html bytes.Buffer
	if err := layout.Execute(&html, page{view, queryOf(r), section, suites, s.authorized(r), s.Version}); err != nil {
		return err
	}
	write(w, status, "text/html; charset=utf-8", html.Bytes())
	return nil
}

// menu is a filter's drop-down list.
type menu struct {
	Name, Chosen string
	Choices      []string
}

// Menu offers choices for one parameter.
func (q *query) Menu(name string, choices []string) menu { return menu{name, q.Get(name), choices} }

func (s *server) templateFuncs() template.FuncMap {
	choices := map[string][]string{
		"verdicts": verdicts, "run kinds": runKinds, "run states": runStates, "finding kinds": findingKinds, "finding states": findingStates,
	}
	return template.FuncMap{
		"value":    bench.FormatValue,
		"change":   formatChange,
		"interval": formatInterval,
		"overhead": formatOverhead,
		"share":    func(fraction float64) string { return fmt.Sprintf("%.1f%%", 100*fraction) },
		"moved":    func(c bench.FunctionCost) string { return bench.FormatChange(c.After - c.Before) },
		"percent":  func(at float64) string { return fmt.Sprintf("%.2f%%", at) },
		"part":     func(part, whole float64) string { return fmt.Sprintf("%.2f%%", 100*max(0, part)/max(whole, 1e-9)) },
		"date":     func(t time.Time) string { return t.UTC().Format(time.DateOnly) },
		"time":     func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") },
		"ago":      func(t time.Time) string { return formatAge(s.Now().Sub(t)) },
		"took":     func(run bench.Run) time.Duration { return run.FinishedAt.Sub(run.StartedAt).Round(time.Second) },
		"words":    func(word any) string { return strings.ReplaceAll(fmt.Sprint(word), "_", " ") },
		"add":      func(a, b int) int { return a + b },
		"choices":  func(name string) []string { return choices[name] },
		"commit":   linkCommits(s.Suites),
		"steps":    progressSteps.FindStringSubmatch,
		"tone":     tone,
		"null":     nullDriver,
		"newest":   newest,
		"points":   pointsOf,
		"spark":    sparkline,
		"history":  drawHistory,
		"pairs":    drawPairs,
		"flame":    drawFlame,
	}
}
