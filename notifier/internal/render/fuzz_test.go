package render

import (
	"regexp"
	"testing"
)

func FuzzParseSite(f *testing.F) {
	f.Add("git@github.com:acme/binding.git")
	f.Add("https://me:hush@git.example.org:8443/acme/binding.git?x#y")
	plain := regexp.MustCompile(`^(https://(?i:www\.)?(?i:github\.com|gitlab\.com|codeberg\.org|git\.example\.org)(:\d*)?(/[\w.-]+)+)?$`)
	f.Fuzz(func(t *testing.T, address string) {
		if site := ParseSite(address, "git.example.org"); !plain.MatchString(site.URL) {
			t.Errorf("links to %q", site.URL)
		}
	})
}
