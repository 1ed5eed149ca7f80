package web

import (
	"html"
	"net/http"
	"regexp"
	"strings"

	"github.com/perfbot/perfbot/internal/redact"
)

var (
	// A JSON string, with the colon that follows a key, or a Prometheus label value.
	quotedText = regexp.MustCompile(`"(?:[^"\\]|\\.)*":?`)
	// An HTML or XML tag, in which the templates escape any ">", or the text between two.
	markupToken    = regexp.MustCompile(`<[^>]*>|[^<]+`)
	attributeValue = regexp.MustCompile(`"[^"]*"`)
)

// withRedaction removes secrets from every response but the static files. The
// runner redacts what it stores; this covers errors, imports, commit subjects
// and rows that were stored before a value was known to be a secret.
func withRedaction(secrets *redact.Set, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/static/") {
			next.ServeHTTP(w, r)
			return
		}
		response := &buffered{ResponseWriter: w}
		next.ServeHTTP(response, r)
		body := redactBody(secrets, w.Header().Get("Content-Type"), response.body.String())
		response.body.Reset()
		response.body.WriteString(body)
		response.send()
	})
}

// redactBody changes only values, so that a secret that equals a number, key or
// tag name leaves the document well-formed.
func redactBody(secrets *redact.Set, contentType, body string) string {
	if strings.Contains(contentType, "html") || strings.Contains(contentType, "xml") {
		return redactMarkup(secrets, body)
	}
	if secrets.Redact(body) == body {
		return body
	}
	return quotedText.ReplaceAllStringFunc(body, func(text string) string {
		if strings.HasSuffix(text, ":") {
			return text
		}
		return `"` + secrets.Redact(text[1:len(text)-1]) + `"`
	})
}

func redactMarkup(secrets *redact.Set, body string) string {
	if text := html.UnescapeString(body); secrets.Redact(text) == text {
		return body
	}
	redactText := func(escaped string) string {
		text := html.UnescapeString(escaped)
		if redacted := secrets.Redact(text); redacted != text {
			return html.EscapeString(redacted)
		}
		return escaped
	}
	return markupToken.ReplaceAllStringFunc(body, func(token string) string {
		if token[0] != '<' {
			return redactText(token)
		}
		return attributeValue.ReplaceAllStringFunc(token, func(value string) string { return `"` + redactText(value[1:len(value)-1]) + `"` })
	})
}
