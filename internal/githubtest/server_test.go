package githubtest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func send(t *testing.T, s *Server, token, method, path, body string) *http.Response {
	t.Helper()
	request, err := http.NewRequest(method, s.URL+"repos/acme/binding/"+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	return response
}

func start(t *testing.T) *Server {
	s, err := Start("acme/binding")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	s.OpenIssue(Maintainer, "first", "")
	return s
}

// The other tests are only as good as this server is strict.
func TestBrokenRulesAreRefusedAndRecorded(t *testing.T) {
	status := "statuses/" + strings.Repeat("a", 40)
	for _, c := range []struct {
		name, method, path, body string
		needsSpec                bool
	}{
		{"long title", "POST", "issues", fmt.Sprintf(`{"title":%q}`, strings.Repeat("é", 257)), false},
		{"long body", "PATCH", "issues/1", fmt.Sprintf(`{"body":%q}`, strings.Repeat("x", 65537)), false},
		{"long comment", "POST", "issues/1/comments", fmt.Sprintf(`{"body":%q}`, strings.Repeat("x", 65537)), false},
		{"long label", "POST", "issues", fmt.Sprintf(`{"title":"t","labels":[%q]}`, strings.Repeat("x", 51)), false},
		{"long description", "POST", status, fmt.Sprintf(`{"state":"error","description":%q}`, strings.Repeat("x", 141)), false},
		{"emoji in a description", "POST", status, `{"state":"error","description":"🔴"}`, false},
		{"unknown operation", "GET", "nothing", "", false},
		{"neutral status", "POST", status, `{"state":"neutral"}`, true},
		{"unknown state", "GET", "issues?state=any", "", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := start(t)
			if c.needsSpec && s.spec == nil {
				t.Skip("$PERFBOT_TEST_DATA is not set")
			}
			if got := send(t, s, Token, c.method, c.path, c.body).StatusCode; got < 400 || len(s.Violations()) != 1 {
				t.Errorf("status %d, violations %q", got, s.Violations())
			}
		})
	}
}

func TestWrongToken(t *testing.T) {
	if got := send(t, start(t), "wrong", "GET", "issues", "").StatusCode; got != http.StatusUnauthorized {
		t.Errorf("status %d", got)
	}
}

func TestCreatingTooFastIsLimited(t *testing.T) {
	s := start(t)
	for i := range creationsPerMinute {
		if got := send(t, s, Token, "POST", "issues", `{"title":"t"}`).StatusCode; got != http.StatusCreated {
			t.Fatalf("issue %d: status %d", i, got)
		}
	}
	if response := send(t, s, Token, "POST", "issues", `{"title":"t"}`); response.Header.Get("Retry-After") != "60" {
		t.Errorf("status %d without Retry-After", response.StatusCode)
	}
	if send(t, s, Token, "GET", "issues", ""); len(s.Violations()) != 1 {
		t.Errorf("asking during the pause gave violations %q", s.Violations())
	}
}
