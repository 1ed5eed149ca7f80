package deploy

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
)

const token = "s3cret"

var binaryDir string

func TestMain(m *testing.M) {
	var err error
	if binaryDir, err = os.MkdirTemp("", "perfbot-deploy-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaryDir)
	m.Run()
}

var build = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-o", binaryDir, "../cmd/perfbot").CombinedOutput()
})

func binary(t *testing.T) string {
	t.Helper()
	if output, err := build(); err != nil {
		t.Fatalf("go build: %v\n%s", err, output)
	}
	return filepath.Join(binaryDir, "perfbot")
}

func need(t *testing.T, tools ...string) {
	t.Helper()
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skip(tool + " is not installed")
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(content)
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// shell runs a script in dir, which must succeed, and returns its standard output.
func shell(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("bash", "-euo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s\n%v\n%s%s", script, err, output, &stderr)
	}
	return string(output)
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

// suites has one that works, one whose build fails, and one that waits for a gate.
const suites = `listen = "127.0.0.1:0"
[[suite]]
name = "broken"
repo = "repo"
build = "false"
run = "true"
[[suite]]
name = "gated"
repo = "repo"
build = 'until [ -e "$HOME/gate" ]; do sleep 0.1; done'
run = "echo BenchmarkSum 1 100 ns/op"
[[suite]]
name = "good"
repo = "repo"
run = "echo BenchmarkSum 1 100 ns/op"
`

// hostileRef is a legal name for a branch, and code to a shell or in JSON.
const hostileRef = "a\"$(>pwned)`>pwned`';b"

// service is `perfbot serve`, given its home and its token as the unit gives them.
type service struct {
	home, url string
	env       []string
	stop      func()
}

func newService(t *testing.T) *service {
	t.Helper()
	home := t.TempDir()
	s := &service{home: home, env: []string{"HOME=" + home, "XDG_STATE_HOME=", "CREDENTIALS_DIRECTORY=" + home,
		"PERFBOT_LOCK=" + filepath.Join(home, "lock"), "PATH=" + filepath.Dir(binary(t)) + ":" + os.Getenv("PATH")}}
	write(t, filepath.Join(home, "trigger-token"), token+"\n")
	write(t, filepath.Join(home, "perfbot.toml"), suites)
	shell(t, home, `git init -q repo; cd repo
		commit() { git -c user.name=test -c user.email=test@example.org commit -q --allow-empty -m "$1"; }
		commit first; git branch "$REF"; commit second`, append(s.env, "REF="+hostileRef)...)
	s.start(t)
	return s
}

func (s *service) start(t *testing.T) {
	t.Helper()
	cmd := exec.Command(binary(t), "serve")
	cmd.Dir, cmd.Env = s.home, append(os.Environ(), s.env...)
	log, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	s.stop = sync.OnceFunc(func() {
		must(t, cmd.Process.Signal(syscall.SIGTERM))
		must(t, cmd.Wait())
	})
	t.Cleanup(s.stop)
	address := awaitLine(t, log, `listening.*http://([\d.:]+)`)[1]
	go func() { _, _ = io.Copy(io.Discard, log) }()
	s.url = "http://" + address
	// A restart is to come back on the same port.
	write(t, filepath.Join(s.home, "perfbot.toml"), strings.Replace(suites, "127.0.0.1:0", address, 1))
}

func (s *service) openGate(t *testing.T) { write(t, filepath.Join(s.home, "gate"), "") }

// awaitLine reads up to a line that matches, and returns the submatches.
func awaitLine(t *testing.T, output io.Reader, pattern string) []string {
	t.Helper()
	var seen []string
	for lines := bufio.NewScanner(output); lines.Scan(); seen = append(seen, lines.Text()) {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(lines.Text()); match != nil {
			return match
		}
	}
	t.Fatalf("no line matches %s in %q", pattern, seen)
	return nil
}
