package web

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers/legacy"
)

func TestEveryEndpointKeepsToOpenAPI(t *testing.T) {
	s := newSite(t).fill()
	document, err := openapi3.NewLoader().LoadFromData([]byte(s.ask("GET /api/openapi.yaml", "", "").text))
	s.must(err)
	router, err := legacy.NewRouter(document)
	s.must(err)
	calls := map[string]int{
		"POST /api/runs": 202, "POST /api/runs/40/cancel": 409, "POST /api/runs/43/cancel": 200, "GET /api/runs/41/log": 200,
		"GET /api/runs/99": 404, "GET /api/series?per_page=501": 400, "GET /api/series/1?from=41": 400, "GET /api/series/1?from=9&to=8": 400,
		"GET /api/findings?state=odd": 400, "GET /api/findings/1?change=3": 400, "GET /api/bindings?page=9": 200, "GET /api/runs?suite=absent": 200,
	}
	for _, path := range filledAPI() {
		calls["GET "+path] = 200
	}
	tried := map[string]bool{}
	for _, line := range slices.Sorted(maps.Keys(calls)) {
		got := s.ask(line, token, "")
		route, parameters, err := router.FindRoute(got.Request)
		s.must(err)
		tried[route.Method+" "+route.Path] = true
		input := &openapi3filter.ResponseValidationInput{
			RequestValidationInput: &openapi3filter.RequestValidationInput{Request: got.Request, PathParams: parameters, Route: route},
			Status:                 got.StatusCode, Header: got.Header, Options: &openapi3filter.Options{IncludeResponseStatus: true},
		}
		if err := openapi3filter.ValidateResponse(t.Context(), input.SetBodyBytes([]byte(got.text))); err != nil || got.StatusCode != calls[line] {
			t.Errorf("%s: %s: %v", line, got.Status, err)
		}
		var body any
		if json.Unmarshal([]byte(got.text), &body) == nil && got.StatusCode < http.StatusBadRequest {
			checkDescribed(t, line, body, route.Operation.Responses.Status(got.StatusCode).Value.Content.Get("application/json").Schema.Value)
		}
	}
	var described []string
	for path, item := range document.Paths.Map() {
		for method := range item.Operations() {
			described = append(described, method+" "+path)
		}
	}
	slices.Sort(described)
	served := slices.Sorted(maps.Keys(newServer(t.Context(), s.Options).endpoints()))
	if !slices.Equal(described, served) || len(tried) != len(served) {
		t.Errorf("described %q\nserved %q\ntried %v", described, served, tried)
	}
}

// checkDescribed finds the fields that a schema lacks, which validation lets pass.
func checkDescribed(t *testing.T, at string, value any, schema *openapi3.Schema) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			checkDescribed(t, at, item, schema.Items.Value)
		}
	case map[string]any:
		for name, field := range value {
			if known := property(schema, name); known != nil {
				checkDescribed(t, at+" "+name, field, known.Value)
			} else {
				t.Errorf("%s %s is not described", at, name)
			}
		}
	}
}

func property(schema *openapi3.Schema, name string) *openapi3.SchemaRef {
	for _, part := range schema.AllOf {
		if found := property(part.Value, name); found != nil {
			return found
		}
	}
	if found := schema.Properties[name]; found != nil {
		return found
	}
	return schema.AdditionalProperties.Schema
}

func TestEmptyStoreAnswersEverywhere(t *testing.T) {
	s := newSite(t)
	for path, want := range map[string]string{
		"/": "start it now", "/series": "perfbot import", "/bindings": "C twin", "/findings": "Nothing has been found", "/runs": "start one",
		"/runs/1": "nothing at this address", "/api/runs": `"items":[]`, "/feed.atom": "</feed>",
		"/metrics": `perfbot_last_good_night_timestamp_seconds{suite="binding"} 0` + "\n",
	} {
		if got := s.ask("GET "+path, "", ""); !strings.Contains(got.text, want) {
			t.Errorf("%s lacks %q: %s", path, want, got.text)
		}
	}
}
