package runner

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
)

func TestMain(m *testing.M) {
	ExitIfJob()
	if len(os.Args) > 1 {
		switch os.Args[1] {
		case "overhead", "play":
			os.Exit(play(os.Args[2:]))
		case "victim":
			os.Exit(victim(os.Args[2], os.Args[3]))
		}
	}
	dir, err := os.MkdirTemp("", "lock")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	os.Setenv("PERFBOT_LOCK", filepath.Join(dir, "lock"))
	os.Setenv("TMPDIR", dir) // a job that a test kills cannot tidy up
	os.Setenv("CUDA_VISIBLE_DEVICES", "")
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	// The toolchain's probes would take most of the tests' time.
	probes = map[string]string{"go": "echo 1.0", "gcc": `echo "${TEST_GCC:-1.0}"`}
	m.Run()
}

// project is a git repository with a suite that watches it.
type project struct {
	*testing.T
	dir    string
	suite  bench.Suite
	runner *Runner
	// notes is a folder in which the suite's commands leave traces, as $NOTES.
	notes string
}

func newProject(t *testing.T) *project {
	p := &project{T: t, dir: t.TempDir(), notes: t.TempDir(), runner: New(Options{Dir: t.TempDir()})}
	p.suite = bench.Suite{Name: "s", Repo: p.dir, Run: "cat results", Timeout: time.Minute, BuildTimeout: 2 * time.Minute, Env: map[string]string{"NOTES": p.notes}}
	p.git("init", "-q", "-b", "main")
	return p
}

func (p *project) git(args ...string) string {
	p.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=Tester", "-c", "user.email=t@example.com", "-c", "protocol.file.allow=always"}, args...)...)
	cmd.Dir = p.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// commit takes paths and contents in turn.
func (p *project) commit(files ...string) string {
	p.Helper()
	for i := 0; i < len(files); i += 2 {
		write(p.T, filepath.Join(p.dir, files[i]), files[i+1])
	}
	p.git("add", "-A")
	p.git("commit", "-q", "--allow-empty", "-m", "Change "+strconv.Itoa(len(files)))
	return p.git("rev-parse", "HEAD")
}

func write(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(text), 0o755))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v\n%#v", err, err)
	}
}

func (p *project) open() *Workspace {
	p.Helper()
	w, err := p.runner.Open(p.Context(), p.suite, nil)
	check(p.T, err)
	p.Cleanup(func() { w.Close() })
	return w
}

// try measures in a workspace of its own, one pair unless the job says more.
func (p *project) try(j Job) (bench.Measurement, error) {
	p.Helper()
	w := p.open()
	defer w.Close()
	j.To = max(j.To, j.From+1)
	if j.Head == "" {
		j.Head = w.Head()
	}
	return w.Measure(p.Context(), j)
}

func (p *project) measure(j Job) bench.Measurement {
	p.Helper()
	m, err := p.try(j)
	check(p.T, err)
	return m
}

func (p *project) note(name string) []string {
	text, _ := os.ReadFile(filepath.Join(p.notes, name))
	return strings.Fields(string(text))
}

func failsWith[E error](t *testing.T, err error, text string) E {
	t.Helper()
	e, ok := errors.AsType[E](err)
	if !ok || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %T %v, want %T with %q", err, err, e, text)
	}
	return e
}

func samplesOf(t *testing.T, m bench.Measurement, name, unit string) bench.Samples {
	t.Helper()
	for _, s := range m.Samples {
		if s.Name == name && s.Unit == unit {
			return s
		}
	}
	t.Fatalf("no samples of %q in %s: %+v", name, unit, m)
	return bench.Samples{}
}

func namesIn(m bench.Measurement) (names []string) {
	for _, s := range m.Samples {
		if s.Unit == bench.Nanoseconds {
			names = append(names, s.Name)
		}
	}
	return names
}

func need(t *testing.T, tool string) {
	if _, err := exec.LookPath(tool); err != nil {
		t.Skip(tool + " is not installed")
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(40 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

func alive(pid string) bool {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}
