package web

import (
	"encoding/json"
	"html/template"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfbot/perfbot/internal/redact"
)

func TestRedactBodyMatchesEscapedSecrets(t *testing.T) {
	layout := template.Must(template.New("").Parse(`<a title="{{.}}">{{.}}</a>`))
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`S[!-~]{3,20}`).Draw(t, "secret")
		secrets := redact.New(secret)
		document, err := json.Marshal(map[string]string{"text": "x " + secret})
		if actual := redactBody(secrets, "application/json", string(document)); err != nil || actual != `{"text":"x [redacted]"}` {
			t.Fatalf("JSON is %s, %v", actual, err)
		}
		var markup strings.Builder
		err = layout.Execute(&markup, "x "+secret)
		if actual := redactBody(secrets, "text/html", markup.String()); err != nil || actual != `<a title="x [redacted]">x [redacted]</a>` {
			t.Fatalf("HTML is %s, %v", actual, err)
		}
	})
}

func TestRedactBodyKeepsStructure(t *testing.T) {
	secrets := redact.New("1234", "table")
	for _, c := range []struct{ contentType, body, expected string }{
		{"application/json", `{"table":1234,"a":"table"}`, `{"table":1234,"a":"[redacted]"}`},
		{"text/html", `<table>table</table>`, `<table>[redacted]</table>`},
		{"text/plain", `table{suite="table"} 1234`, `table{suite="[redacted]"} 1234`},
	} {
		if actual := redactBody(secrets, c.contentType, c.body); actual != c.expected {
			t.Errorf("%s is redacted to %s, expected %s", c.body, actual, c.expected)
		}
	}
}
