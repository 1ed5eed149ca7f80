package config

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/perfbot/perfbot/internal/bench"
)

var samePattern = cmp.Transformer("pattern", (*regexp.Regexp).String)

func TestMain(m *testing.M) {
	for _, name := range []string{"CREDENTIALS_DIRECTORY", "XDG_STATE_HOME", githubTokenVariable, triggerTokenVariable} {
		os.Unsetenv(name)
	}
	os.Setenv("HOME", "/home/user")
	os.Exit(m.Run())
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustLoad(t *testing.T, path string) Config {
	t.Helper()
	c, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestDefaultsAndDefaultFile(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	want := Config{DataDir: "/home/user/.local/state/perfbot", Schedule: "0 2 * * *", Listen: "127.0.0.1:8080",
		CacheBytes: 20e9, Retention: 720 * time.Hour}
	if diff := cmp.Diff(want, mustLoad(t, "")); diff != "" {
		t.Error(diff)
	}
	t.Setenv("XDG_STATE_HOME", "/state")
	if got := mustLoad(t, "").DataDir; got != "/state/perfbot" {
		t.Errorf("data folder is %s", got)
	}
	if _, err := Load(DefaultFile); err == nil {
		t.Error("a named file that is missing gave no error")
	}
	write(t, DefaultFile, `data_dir = "state"`)
	if got := mustLoad(t, ""); got.DataDir != filepath.Join(dir, "state") || got.Path != filepath.Join(dir, DefaultFile) {
		t.Errorf("got %+v", got)
	}
}

const everyKey = `data_dir = "~/bot"
schedule = "@daily"
listen = ":9000"
cache_size = "1.5 GiB"
keep_samples = "1d12h"
trigger_token_file = "trigger"

[github]
repo = "acme/issues"
api_url = "https://git.example.com/api/v3"
app_id = 7
installation_id = 8
app_key_file = "/keys/app.pem"
digest = "Nightly"
mention_authors = false
labels = ["perf", "c#"]
max_new_issues = 2
poll_interval = "10s"

[[suite]]
name = "binding"
repo = "../binding"
branch = "release/1.x"
repo_token_file = "clone-token"
submodules = true
schedule = "@every 1s"
build = """
make
make bench
"""
run = "./bench"
profile = "./profile"
versions = "pip freeze"
dir = "bench/"
env = { A = "1" }
results = "../out/*.json"
twin_results = "c.json"
imports = ["pkg.ext"]
layouts = 4
bench_repo = "git@example.com:acme/bench.git"
bench_branch = "main"
pinned = "bench"
sources = [":(glob)**/*_test.go"]
timeout = "1m"
build_timeout = "2m"
budget = "3m"
threshold = "5 %"
overhead_budget = "1µs"
ignore = ["warm*"]

[[suite.benchmark]]
match = "launch[4]"
unit = "ns"
threshold = "10%"
ignore = true
better = "higher"
twin = "c launch"
overhead_budget = "50ns"
was = "launch4"

[[suite.target]]
name = "h100"
partition = "gpu"
gpu = "h100"

[[suite]]
builtin = true
repo = "https://example.com/perfbot.git"

[[suite]]
name = "least"
repo = "/least"
run = "true"
`

func TestEveryKeyAsEditorsSaveIt(t *testing.T) {
	dir := t.TempDir()
	path, here := filepath.Join(dir, "c.toml"), []bench.Target{{}}
	want := Config{
		Path: path, DataDir: "/home/user/bot", Schedule: "@daily", Listen: ":9000", CacheBytes: 3 << 29,
		Retention: 36 * time.Hour, TriggerTokenFile: filepath.Join(dir, "trigger"),
		GitHub: &GitHub{Repo: "acme/issues", APIURL: "https://git.example.com/api/v3/", AppID: 7, InstallationID: 8,
			AppKeyFile: "/keys/app.pem", Digest: DigestNightly, Labels: []string{"perf", "c#"}, MaxNewIssues: 2, PollInterval: 10 * time.Second},
		Suites: []bench.Suite{{
			Name: "binding", Repo: filepath.Join(dir, "../binding"), Branch: "release/1.x", RepoTokenFile: filepath.Join(dir, "clone-token"),
			Submodules: true, Schedule: "@every 1s", Build: "make\nmake bench\n", Run: "./bench", Profile: "./profile", Versions: "pip freeze",
			Dir: "bench", Env: map[string]string{"A": "1"}, Results: "../out/*.json", TwinResults: "c.json", Imports: []string{"pkg.ext"},
			Layouts: 4, BenchRepo: "git@example.com:acme/bench.git", BenchBranch: "main", Pinned: []string{"bench"},
			Sources: []string{":(glob)**/*_test.go"}, Timeout: time.Minute, BuildTimeout: 2 * time.Minute, Budget: 3 * time.Minute,
			Defaults: bench.Policy{Threshold: 0.05, OverheadBudget: 1000},
			Overrides: []bench.Override{
				{Match: bench.Glob("warm*"), Pattern: "warm*", Ignore: true},
				{Match: bench.Glob("launch[4]"), Pattern: "launch[4]", Unit: "ns",
					Threshold: 0.1, Ignore: true, Better: bench.HigherIsBetter, Twin: "c launch", OverheadBudget: 50},
			},
			Aliases: map[string]string{"launch4": "launch[4]"},
			Targets: []bench.Target{{Name: "h100", Partition: "gpu", GPU: "h100", QueueTimeout: 6 * time.Hour}},
		}, {
			Name: "cudaffi", Repo: "https://example.com/perfbot.git", Builtin: true, Schedule: "@daily",
			Timeout: 10 * time.Minute, BuildTimeout: time.Hour, Budget: 3 * time.Minute, Defaults: bench.Policy{Threshold: 0.03}, Targets: here,
			Overrides: Builtin("").Overrides,
		}, {
			Name: "least", Repo: "/least", Run: "true", Schedule: "@daily",
			Timeout: 30 * time.Minute, BuildTimeout: time.Hour, Budget: 2 * time.Hour, Defaults: bench.Policy{Threshold: 0.03}, Targets: here,
		}},
	}
	windows := strings.ReplaceAll(everyKey, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	for name, text := range map[string]string{"plain": everyKey, "BOM and CRLF": "\ufeff" + windows, "UTF-16": utf16} {
		if diff := cmp.Diff(want, mustLoad(t, write(t, path, text)), samePattern); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestSampleLoadsWithEveryOptionOnOrOff(t *testing.T) {
	const sample = "../../deploy/perfbot.toml"
	if c := mustLoad(t, sample); c.GitHub != nil || !cmp.Equal(c.Suites, []bench.Suite{Builtin("")}, samePattern) {
		t.Errorf("got %+v", c)
	}
	text, _ := readText(sample)
	c, err := parse(sample, regexp.MustCompile(`(?m)^#(\S)`).ReplaceAllString(text, "$1"))
	if err != nil || c.GitHub == nil || len(c.Suites) != 2 {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestManualListsEveryKey(t *testing.T) {
	manual, err := readText("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range regexp.MustCompile(`(?m)^(\w+) = `).FindAllStringSubmatch(everyKey, -1) {
		if !strings.Contains(manual, "`"+key[1]+"`") {
			t.Errorf("docs/configuration.md lacks %s", key[1])
		}
	}
}

func TestNormalizeRepo(t *testing.T) {
	for repo, want := range map[string]string{
		".": "/base", "../x": "/x", "~/x": "/home/user/x", "./-x": "/base/-x", "/a/b:c": "/a/b:c",
		"file:///x": "file:///x", "git@example.com:a/b": "git@example.com:a/b", "https://example.com/b": "https://example.com/b",
		"": "", " --upload-pack=x": "", "a\nb": "", "$HOME/x": "",
	} {
		if got, err := NormalizeRepo(repo, "/base"); got != want || (err != nil) != (want == "") {
			t.Errorf("NormalizeRepo(%q) = %q, %v; want %q", repo, got, err, want)
		}
	}
}
