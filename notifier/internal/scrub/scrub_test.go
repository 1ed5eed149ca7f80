package scrub

import (
	"testing"

	"github.com/perfbot/perfbot/internal/redact"
)

func TestScrub(t *testing.T) {
	s := New(redact.New("", "p@ss word\n"), []string{"/", "/srv/my data/", "relative"}, "node7.example.org")
	for text, want := range map[string]string{
		"p@ss word, p%40ss+word, p@\x1b[1mss word":             "[redacted], [redacted], [redacted]",
		"ghp_0123456789abcdefghij":                             "[redacted]",
		"-----BEGIN RSA PRIVATE KEY-----\nMIIE":                "[redacted]",
		"MIIE\nAB==\n-----END PRIVATE KEY-----":                "[redacted]",
		"clone https://me:p@w@git.example.org:8443/a?sig=1 ok": "clone https://[host]/a ok",
		"Authorization: token abc":                             "Authorization: [redacted]",
		"AWS_SECRET_ACCESS_KEY=abc MY_TOKEN: 'a b'":            "AWS_SECRET_ACCESS_KEY=[redacted] MY_TOKEN: [redacted]",
		"node7.example.org and node7, not node77":              "[host] and [host], not node77",
		"Could not resolve host: git.example.org":              "Could not resolve host: [host]",
		"git@git.example.org:a/b at 10.0.0.7":                  "[host]:a/b at [host]",
		"srun: error: gpu-a-3: task 0":                         "srun: error: [host]: task 0",
		"/srv/my data/builds/x.go:4":                           "…/builds/x.go:4",
		`File "/home/me/x.py", -I/opt/cuda/include`:            `File "…/x.py", -I…/include`,
		"PATH=/home/me/bin:/opt/x/bin file:///home/me/x":       "PATH=…/bin:…/bin …/x",
	} {
		if got := s.Log(text); got != want {
			t.Errorf("%q\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestPathInANameLosesItsFolders(t *testing.T) {
	if got := New(nil, nil, "").Text("sort /home/me/input.txt ~/x/y"); got != "sort …/input.txt …/y" {
		t.Errorf("got %q", got)
	}
}

func TestNamesAndVersionsSurvive(t *testing.T) {
	s := New(nil, []string{"/root"}, "node7")
	for _, name := range []string{"github.com/acme/root/pkg.BenchmarkX/size=10/tokens=4-8", "tests/test_a.py::test[1/2]", "MB/s", "12.4.5.8", "a / b",
		"BM_Sort<int>/64/real_time", "test_route[/api/users/list]"} {
		if got := s.Text(name); got != name {
			t.Errorf("%q became %q", name, got)
		}
	}
}
