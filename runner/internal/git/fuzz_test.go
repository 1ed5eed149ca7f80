package git

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfbot/perfbot/internal/config"
)

func FuzzParseRemote(f *testing.F) {
	// People paste passwords without encoding them.
	for _, start := range []string{"", "12/", "#", "a@b/", "?", "%zz"} {
		f.Add(start, "")
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		for _, scheme := range []string{"https", "ssh"} {
			var r Remote
			repo, err := config.NormalizeRepo(scheme+"://me:"+before+"hush"+after+"@example.org/a.git", "/")
			if err == nil {
				r, err = ParseRemote(repo, "")
			}
			if shown := fmt.Sprint(r.URL, r.site, err); strings.Contains(shown, "hush") {
				t.Errorf("the password is in %q", shown)
			}
		}
	})
}

func TestPortsAndAtSignsAreNoPasswords(t *testing.T) {
	for _, repo := range []string{"https://example.org/@acme/a.git", "https://[::1]/@a", "https://example.org:8443/%40a", "ssh://git@example.org:22/a", "git@example.org:a@b"} {
		normal, _ := config.NormalizeRepo(repo, "/")
		if r, err := ParseRemote(normal, ""); err != nil || r.URL != repo {
			t.Errorf("%s gives %q, %v", repo, r.URL, err)
		}
	}
}

func TestTokenIsTheSameHoweverItWasSaved(t *testing.T) {
	for _, saved := range []string{"ab", "\n ab\r\n", "\ufeffab\n", "\xff\xfea\x00b\x00\r\x00\n\x00", "\xfe\xff\x00a\x00b"} {
		file := filepath.Join(t.TempDir(), "token")
		if err := os.WriteFile(file, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if r, err := ParseRemote("https://example.org/a.git", file); err != nil || r.password != "ab" {
			t.Errorf("%q gives %q, %v", saved, r.password, err)
		}
	}
}
