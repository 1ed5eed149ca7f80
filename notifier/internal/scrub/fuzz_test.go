package scrub_test

import (
	"strings"
	"testing"

	"github.com/perfbot/perfbot/internal/redact"
	"github.com/perfbot/perfbot/notifier/internal/scrub"
)

func FuzzLog(f *testing.F) {
	const secret = "hush-hush-hush"
	s := scrub.New(redact.New(secret), []string{"/var/lib/perfbot"}, "node1.example.org")
	f.Add("\x1b[31mfatal: https://me:", "@host/a?b=c\r\n/var/lib/perfbot/x token=1")
	f.Fuzz(func(t *testing.T, before, after string) {
		if got := s.Log(before + " " + secret + after); strings.Contains(got, secret) || strings.ContainsAny(got, "\x1b\r\x00") {
			t.Errorf("got %q", got)
		}
	})
}
