package githubtest

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"
)

// spec is GitHub's OpenAPI description. A nil one passes every request.
type spec struct{ router routers.Router }

var loadSpec = sync.OnceValues(func() (*spec, error) {
	folder := os.Getenv("PERFBOT_TEST_DATA")
	if folder == "" {
		return nil, nil
	}
	document, err := openapi3.NewLoader().LoadFromFile(filepath.Join(folder, "github-openapi.json"))
	if err != nil {
		return nil, fmt.Errorf("loading GitHub's API description from $PERFBOT_TEST_DATA: %w", err)
	}
	router, err := gorillamux.NewRouter(document)
	return &spec{router}, err
})

func (s *spec) check(r *http.Request) error {
	if s == nil {
		return nil
	}
	route, parameters, err := s.router.FindRoute(r)
	if err != nil {
		return err
	}
	return openapi3filter.ValidateRequest(r.Context(), &openapi3filter.RequestValidationInput{
		Request: r, PathParams: parameters, Route: route,
		Options: &openapi3filter.Options{SkipSettingDefaults: true, AuthenticationFunc: openapi3filter.NoopAuthenticationFunc},
	})
}
