package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// documented returns the code blocks under a heading of a page of the manual.
func documented(t *testing.T, page, heading string) (blocks []string) {
	t.Helper()
	_, section, _ := strings.Cut(read(t, "../docs", page), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, match := range regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(section, -1) {
		blocks = append(blocks, match[1])
	}
	if blocks == nil {
		t.Fatalf("the manual has no code under %q", heading)
	}
	return blocks
}

func TestUnitVerifies(t *testing.T) {
	need(t, "systemd-analyze")
	unit := strings.ReplaceAll(read(t, "perfbot.service"), "/usr/local/bin/perfbot", binary(t))
	verify := func(unit string) ([]byte, error) {
		path := write(t, filepath.Join(t.TempDir(), "perfbot.service"), unit)
		// Without that option, a misspelt key passes.
		return exec.Command("systemd-analyze", "verify", "--recursive-errors=no", path).CombinedOutput()
	}
	if output, err := verify(unit); err != nil || strings.Contains(string(output), "perfbot.service") {
		t.Errorf("%v\n%s", err, output)
	}
	if _, err := verify(strings.Replace(unit, "KillMode=", "KillMood=", 1)); err == nil {
		t.Error("a misspelt key passes")
	}
}

func TestUnitLeavesOffWhatBreaksARun(t *testing.T) {
	unit := read(t, "perfbot.service")
	contains(t, unit, "\nKillMode=mixed\n", "\nOOMPolicy=continue\n", " AF_NETLINK\n",
		"\nLoadCredential=github-token:", "\nLoadCredential=github-app-key:", "\nLoadCredential=trigger-token:")
	_, warning, _ := strings.Cut(unit, "# Leave these off.")
	settings := regexp.MustCompile(`\b[A-Z][a-z]+[A-Z]\w+`).FindAllString(warning[:strings.Index(warning, "[Install]")], -1)
	if len(settings) == 0 {
		t.Fatal("the unit lists no setting to leave off")
	}
	for _, setting := range settings {
		if strings.Contains(unit, "\n"+setting+"=") {
			t.Errorf("%s is set", setting)
		}
	}
}

func TestComposeFileIsValid(t *testing.T) {
	need(t, "docker-compose")
	contains(t, shell(t, "container", "docker-compose config"), "driver: nvidia")
}

func TestDocumentedBackupRestores(t *testing.T) {
	t.Parallel()
	s := newService(t)
	// The manual's commands, for this user and this home, with the test as systemd.
	follow := func(commands string) string {
		return shell(t, s.home, `pb() { perfbot "$@"; }; sudo() { shift 2; "$@"; }
			`+strings.ReplaceAll(strings.ReplaceAll(commands, "sudo systemctl", ":"), "/var/lib/perfbot", s.home), s.env...)
	}
	blocks := documented(t, "operations.md", "Backup and restore")
	night := func() string { return act(t, s, inputs{"suite": "good"}, true) }

	night()
	saved := follow("pb export")
	contains(t, saved, "Sum")
	follow(blocks[0])
	night()
	if follow("pb export") == saved {
		t.Fatal("the second night added nothing")
	}
	for _, lost := range []string{"nothing", "perfbot.db*", "logs"} {
		s.stop()
		follow("cd .local/state/perfbot; rm -rf " + lost)
		follow(regexp.MustCompile(`\d{4}-\d\d-\d\d`).ReplaceAllString(blocks[1], "*"))
		s.start(t)
		if restored := follow("pb export"); restored != saved {
			t.Errorf("having lost %s: restored %s, saved %s", lost, restored, saved)
		}
	}
	contains(t, night(), "run 2 of good: done")
}

func TestDocumentedAPICallEndsAndSaysWhy(t *testing.T) {
	t.Parallel()
	need(t, "curl", "jq")
	s := newService(t)
	follow := func(token, suite, ref string) string {
		example := strings.NewReplacer("http://127.0.0.1:8080", s.url, "binding", suite, "faster-launch", ref, "sleep 5", "sleep 0.1").
			Replace(documented(t, "api.md", "Start a run and wait for it")[0])
		// As pasted into a terminal, which goes on after an error.
		return shell(t, s.home, `timeout 60 bash -c "$EXAMPLE"`, "EXAMPLE="+example, "PERFBOT_TRIGGER_TOKEN="+token, "no_proxy=*")
	}
	shell(t, s.home, "git -C repo branch older HEAD~")
	contains(t, follow(token, "good", "older"), `"state": "done"`, `"same": 1`)
	contains(t, follow(token, "broken", "older"), `"state": "failed"`, `"error": "`)
	contains(t, follow(token, "good", "missing"), `"error": "`, "missing")
	contains(t, follow("wrong", "good", "older"), `"error": "`, "token")
	s.stop()
	if output := follow(token, "good", "older"); output != "" {
		t.Errorf("with the service down: %s", output)
	}
}

func TestReleaseRefusesABadVersion(t *testing.T) {
	for _, version := range []string{"", "1.2.3", "v1.2.3 -X main.other=1", "v1.2.3/../x"} {
		output, err := exec.Command("./release.sh", version, t.TempDir()).CombinedOutput()
		if err == nil || !strings.HasPrefix(string(output), "usage:") {
			t.Errorf("%q: %v: %s", version, err, output)
		}
	}
}

func TestReleaseIsWhole(t *testing.T) {
	if os.Getenv("PERFBOT_SLOW_TESTS") != "1" || testing.Short() {
		t.Skip("takes long; set PERFBOT_SLOW_TESTS=1")
	}
	t.Parallel()
	out := filepath.Join(t.TempDir(), "a folder")
	shell(t, ".", `./release.sh v1.2.3 "$OUT"`, "OUT="+out)
	dir := strings.TrimSpace(shell(t, out, `sha256sum --quiet -c *.sha256; tar -xf *.tar.gz; realpath perfbot-v1.2.3-linux-*/`))
	contains(t, shell(t, dir, "./perfbot version"), "version v1.2.3\n")
	contains(t, shell(t, dir, ". completions/perfbot.bash; complete -p perfbot"), "perfbot")
	shell(t, dir, "ls LICENSE licenses/go/LICENSE docs/operations.md completions/perfbot.{fish,zsh} deploy/perfbot.{service,toml}")
	modules := regexp.MustCompile(`\tdep\t(\S+)`).FindAllStringSubmatch(shell(t, dir, "go version -m perfbot"), -1)
	if len(modules) == 0 {
		t.Fatal("the binary lists no module")
	}
	for _, module := range modules {
		if found, _ := os.ReadDir(filepath.Join(dir, "licenses", module[1])); len(found) == 0 {
			t.Errorf("no licence of %s", module[1])
		}
	}
}
