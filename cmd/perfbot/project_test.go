package main

import (
	"bytes"
	gocmp "cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfbot/perfbot/internal/githubtest"
	"github.com/perfbot/perfbot/runner"
)

// The tests drive this binary as a user would, with real git, SQLite and children.
func TestMain(m *testing.M) {
	runner.ExitIfJob() // a sandbox starts this binary with an empty environment
	if file := os.Getenv(peakFileVariable); file != "" {
		os.Exit(reportPeak(file))
	}
	if os.Getenv("PERFBOT_TEST_AS_MAIN") != "" {
		main()
	}
	os.Exit(m.Run())
}

func slow(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short, which goes with the race detector")
	}
	slowAlsoUnderRace(t)
}

func slowAlsoUnderRace(t *testing.T) {
	if os.Getenv("PERFBOT_SLOW_TESTS") == "" {
		t.Skip("slow; set PERFBOT_SLOW_TESTS=1")
	}
}

// benchScript prints each line of the file costs, "NAME VALUE [UNIT]", as a Go
// benchmark. Times are scaled by the machine's speed, and by seeded noise. Each
// commit has its own run of seeds, so the random order of a pair changes no value.
const benchScript = `
[ -e hang ] && sleep 600
[ -e crash ] && { echo "boom in $PWD"; exit 3; }
[ -e "$LAB/seed-$PERFBOT_COMMIT" ] && read seed <"$LAB/seed-$PERFBOT_COMMIT"
echo $((seed + 1)) >"$LAB/seed-$PERFBOT_COMMIT"
awk -v seed="$seed" -v machine="$(cat "$LAB/machine")" -v noise="$NOISE" '
BEGIN { srand(seed); while ((getline name < ENVIRON["PERFBOT_ONLY"]) > 0) { only[name] = 1; some = 1 } }
some && !(("Benchmark" $1) in only) { next }
$2 == "fail" { print "--- FAIL: Benchmark" $1; next }
$3 { print "Benchmark" $1, 1, $2, $3; next }
{ print "Benchmark" $1, 1, $2 * machine * exp(noise * sqrt(-2 * log(1 - rand())) * cos(6.283185 * rand())), "ns/op" }' costs
`

// negligibleNoise changes no printed figure. Times with no noise at all are never confirmed.
const negligibleNoise = 0.00005

// project is a repository with a scripted suite, and a config that watches it.
type project struct {
	*testing.T
	dir, repo string
	// source is how the config names the repository.
	source string
	costs  map[string]string
	// executable, if set, replaces this test binary as perfbot.
	executable string
	// top and suite are further lines of the config.
	top, suite string
	noise      float64
	commits    int
	env        []string
	github     *githubtest.Server
}

func newProject(t *testing.T) *project {
	dir := t.TempDir()
	p := &project{T: t, dir: dir, repo: filepath.Join(dir, "repo"), source: "repo", noise: 0.002, costs: map[string]string{"A": "100", "B": "200", "C": "300"}}
	p.write("repo/bench.sh", benchScript)
	p.machine(1)
	p.git("init", "-q", "-b", "main")
	p.commit()
	return p
}

func parallelProject(t *testing.T) *project {
	t.Parallel()
	return newProject(t)
}

func (p *project) withGitHub() *project {
	p.github = githubtest.New(p.T, "acme/binding")
	p.env = append(p.env, "GITHUB_TOKEN="+githubtest.Token)
	return p
}

func (p *project) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *project) equal(got, want any) {
	p.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		p.Fatalf("-want +got:\n%s", diff)
	}
}

func (p *project) contains(text string, wanted ...string) {
	p.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			p.Fatalf("no %q in:\n%s", want, text)
		}
	}
}

func (p *project) near(got, want, tolerance float64) {
	p.Helper()
	if math.Abs(got-want) > tolerance {
		p.Fatalf("got %v, want %v ± %v", got, want, tolerance)
	}
}

func (p *project) write(name, content string) {
	path := filepath.Join(p.dir, name)
	p.check(os.MkdirAll(filepath.Dir(path), 0o755))
	p.check(os.WriteFile(path, []byte(content), 0o755))
}

func (p *project) machine(speed float64) { p.write("machine", fmt.Sprint(speed)) }

func (p *project) git(args ...string) string {
	p.Helper()
	out, err := exec.Command("git", slices.Concat([]string{"-C", p.repo, "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"}, args)...).CombinedOutput()
	if err != nil {
		p.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// commit applies edits and commits: "A=110" sets a cost, "A=" removes it, and
// "+file" and "-file" make and remove an empty file.
func (p *project) commit(edits ...string) string {
	for _, edit := range edits {
		name, cost, _ := strings.Cut(edit, "=")
		switch {
		case edit[0] == '+':
			p.write("repo/"+edit[1:], "")
		case edit[0] == '-':
			p.check(os.Remove(filepath.Join(p.repo, edit[1:])))
		case cost == "":
			delete(p.costs, name)
		default:
			p.costs[name] = cost
		}
	}
	var costs strings.Builder
	for _, name := range slices.Sorted(maps.Keys(p.costs)) {
		fmt.Fprintln(&costs, name, p.costs[name])
	}
	p.write("repo/costs", costs.String())
	p.git("add", "-A")
	p.git("commit", "-q", "--allow-empty", "-m", "Edit "+strings.Join(edits[:min(len(edits), 3)], " "))
	commit := p.git("rev-parse", "HEAD")
	p.commits++
	p.write("seed-"+commit, fmt.Sprintln(100_000*p.commits))
	return commit
}

func (p *project) command(args ...string) *exec.Cmd {
	config := "data_dir = \"state\"\n" + p.top + "\n"
	if p.github != nil {
		config += fmt.Sprintf("[github]\nrepo = \"acme/binding\"\napi_url = %q\npoll_interval = \"1s\"\n", p.github.URL)
	}
	config += fmt.Sprintf("[[suite]]\nname = \"s\"\nrepo = %q\nbuild = \"test ! -e broken && test ! -e $LAB/unbuildable-$PERFBOT_COMMIT\"\n"+
		"run = \"test ! -e $LAB/unrunnable-$PERFBOT_COMMIT && sh bench.sh\"\nenv = { LAB = %q, NOISE = \"%g\" }\n%s\n", p.source, p.dir, p.noise, p.suite)
	p.write("perfbot.toml.new", config)
	p.check(os.Rename(filepath.Join(p.dir, "perfbot.toml.new"), filepath.Join(p.dir, "perfbot.toml")))
	return p.bare(args...)
}

// bare is command without writing the config.
func (p *project) bare(args ...string) *exec.Cmd {
	self, err := os.Executable()
	p.check(err)
	command := exec.Command(gocmp.Or(p.executable, self), args...)
	command.Dir = p.dir
	command.Env = slices.Concat(os.Environ(), []string{"PERFBOT_TEST_AS_MAIN=1", "GORACE=atexit_sleep_ms=0", "GITHUB_TOKEN=", "PERFBOT_TRIGGER_TOKEN=",
		"PERFBOT_LOCK=" + filepath.Join(p.dir, "lock"), "XDG_STATE_HOME=" + filepath.Join(p.dir, "xdg")}, p.env)
	return command
}

// finish runs a command, checks its exit status and returns what it printed.
func (p *project) finish(status int, command *exec.Cmd) (stdout, stderr string) {
	p.Helper()
	var out, log bytes.Buffer
	command.Stdout, command.Stderr = &out, &log
	err := command.Run()
	if command.ProcessState.ExitCode() != status {
		p.Fatalf("perfbot %v: got %v, want status %d\n%s%s", command.Args[1:], err, status, &out, &log)
	}
	return out.String(), log.String()
}

func (p *project) perfbot(args ...string) string {
	p.Helper()
	stdout, _ := p.finish(0, p.command(args...))
	return stdout
}

func (p *project) fails(status int, args ...string) string {
	p.Helper()
	_, stderr := p.finish(status, p.command(args...))
	return stderr
}

// night commits edits, runs a night and returns the commit.
func (p *project) night(edits ...string) string {
	p.Helper()
	commit := p.commit(edits...)
	p.perfbot("run")
	return commit
}

func decodeLines[T any](p *project, text string) []T {
	p.Helper()
	var all []T
	for line := range strings.Lines(text) {
		var item T
		p.check(json.Unmarshal([]byte(line), &item))
		all = append(all, item)
	}
	return all
}

type found struct {
	ID, Issue           int
	Kind, State         string
	Benchmarks, Commits []string
	Change              float64
}

func (f found) String() string {
	names := slices.Sorted(slices.Values(f.Benchmarks))
	return strings.TrimSpace(f.Kind + " " + f.State + " " + strings.ReplaceAll(strings.Join(names, ","), "Benchmark", ""))
}

// expect checks every finding's kind, state and benchmarks, and returns them.
func (p *project) expect(want ...string) []found {
	p.Helper()
	findings := decodeLines[found](p, p.perfbot("findings", "--json"))
	var got []string
	for _, f := range findings {
		got = append(got, f.String())
	}
	p.equal(got, want)
	return findings
}

type exported struct {
	Name, Unit, Hardware string
	LowerIsBetter        *bool `json:"lower_is_better"`
	Values               []float64
	Commits              []string
}

func (p *project) export() map[string]exported {
	all := map[string]exported{}
	for _, series := range decodeLines[exported](p, p.perfbot("export")) {
		all[strings.TrimPrefix(series.Name, "Benchmark")] = series
	}
	return all
}

// issues returns those on GitHub, without the status issue.
func (p *project) issues() []githubtest.Issue {
	return slices.DeleteFunc(p.github.Issues(), func(issue githubtest.Issue) bool { return strings.Contains(issue.Title, "Performance status") })
}

func cost(value float64) string { return strconv.FormatFloat(value, 'f', 3, 64) }
