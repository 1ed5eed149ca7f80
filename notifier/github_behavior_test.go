package notifier_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/internal/githubtest"
	"github.com/perfbot/perfbot/internal/redact"
)

func TestReadRoleIgnoresCommandsAndKeepsPolling(t *testing.T) {
	w, id := posted(t)
	w.hub.Configure(func(s *githubtest.Settings) { s.NoPush = true })
	w.hub.Comment(1, "stranger", "/perfbot accept")
	w.hub.Comment(1, maintainer, "/perfbot rerun")
	w.sync()

	w.wait(time.Hour)
	w.hub.Configure(func(s *githubtest.Settings) { s.NoPush = false })
	w.hub.Comment(1, maintainer, "/perfbot bisect")
	w.sync()
	w.expect(w.issue(id), "open", "Done: bisect")
}

func TestCloseAsDuplicateAcceptsFinding(t *testing.T) {
	w, id := posted(t)
	w.hub.CloseIssue(1, maintainer, "duplicate")
	w.sync()
	equal(w, "state", w.finding(id).State, finding.Accepted)
	equal(w, "reason", w.obeyed[0].Reason, "closed as a duplicate")
	w.expect(w.issue(id), "closed", "Done: accept")
}

func TestDeletedIssueNeedsNoListing(t *testing.T) {
	w, id := posted(t)
	w.hub.DeleteIssue(1)
	w.finding(id).Changes[0].Comparison = compared("encode", 101.3, 0.9)
	requestCount := len(w.hub.Requests())
	w.must(w.publish())
	w.must(w.publish())
	var paths []string
	for _, request := range w.hub.Requests()[requestCount:] {
		if request.Method == http.MethodGet && strings.Contains(request.Path, "/issues") {
			paths = append(paths, request.Path)
		}
	}
	equal(w, "issue reads", fmt.Sprint(paths), "[/repos/acme/binding/issues/1]")
}

func TestInstallationTokenJoinsRedactionSet(t *testing.T) {
	w := newWorld(t)
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	w.must(err)
	w.hub.Configure(func(s *githubtest.Settings) { s.AppKey = &key.PublicKey })
	w.options.Token, w.options.AppID, w.options.Redactor = "", githubtest.AppID, redact.New()
	w.options.AppKey = pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	w.must(w.poll())
	equal(w, "redacted tokens", w.options.Redactor.Redact(strings.Join(w.hub.ListAppTokens(), " ")), redact.Marker)
}

func TestIssueQuotesLogExcerpt(t *testing.T) {
	warnings := strings.Repeat("kernel.c:7: warning: unused variable\n", 80)
	w := newWorld(t)
	excerpt := w.add(breakage("the build failed", warnings+"kernel.c:42: error: undeclared identifier\n"+warnings))
	oversized := w.add(breakage("the build failed", "first line\n"+strings.Repeat(warnings, 50)+"last line"))
	w.sync()
	has(w, w.issue(excerpt).Body, warnings+"kernel.c:42: error: undeclared identifier\n"+warnings)
	has(w, w.issue(oversized).Body, "first line", "lines omitted]", "last line")
}
