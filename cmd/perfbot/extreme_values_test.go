package main

import (
	"fmt"
	"net/http"
	"testing"
)

func TestExtremeValuesGiveFiniteResults(t *testing.T) {
	p := parallelProject(t).withGitHub()
	p.night("A=0 B/op", "B=5e-324 B/op", "C=1e-100 B/op")
	p.commit("A=1e308 B/op", "B=1e100 B/op", "C=1e100 B/op")
	p.contains(p.perfbot("run"), "2 slower, 1 skipped")
	p.assertOmits("GitHub", fmt.Sprint(p.github.Issues()), "Inf", "NaN")

	findings := decodeLines[found](p, p.perfbot("findings", "--json"))
	p.equal(len(findings), 1)
	s := p.serve(yearly)
	paths := []string{"/", "/api/status", "/api/findings", "/api/runs/2", "/api/series/2", "/feed.atom"}
	for _, f := range findings {
		paths = append(paths, fmt.Sprint("/findings/", f.ID), fmt.Sprint("/api/findings/", f.ID))
	}
	for _, path := range paths {
		response := s.get(path)
		response.Body.Close()
		p.equal([]any{path, response.StatusCode}, []any{path, http.StatusOK})
	}
}
