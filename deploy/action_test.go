package deploy

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

type inputs = map[string]string

// step prepares the action's step as a runner would, for a service.
func step(t *testing.T, s *service, with inputs) *exec.Cmd {
	t.Helper()
	need(t, "curl", "jq")
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Steps []struct {
				Run string
				Env map[string]string
			}
		}
	}
	must(t, yaml.Unmarshal([]byte(read(t, "action/action.yml")), &action))
	var replacements []string
	for _, given := range []inputs{with, {"url": s.url + "/", "token": token + "\r\n"}} {
		for name, value := range given {
			replacements = append(replacements, "${{ inputs."+name+" }}", value)
		}
	}
	for name, input := range action.Inputs {
		replacements = append(replacements, "${{ inputs."+name+" }}", input.Default)
	}
	evaluate := strings.NewReplacer(replacements...).Replace
	folder, err := filepath.Abs("action")
	must(t, err)
	cmd := exec.CommandContext(t.Context(), "bash", "-eo", "pipefail", "-c", evaluate(action.Runs.Steps[0].Run))
	cmd.Dir, cmd.Env = s.home, append(os.Environ(), "GITHUB_ACTION_PATH="+folder, "GITHUB_OUTPUT=outputs", "no_proxy=*")
	for name, value := range action.Runs.Steps[0].Env {
		cmd.Env = append(cmd.Env, name+"="+evaluate(value))
	}
	return cmd
}

// act runs the step, and checks its verdict and that it printed only text.
func act(t *testing.T, s *service, with inputs, succeeds bool) string {
	t.Helper()
	printed, err := step(t, s, with).CombinedOutput()
	output := string(printed)
	if (err == nil) != succeeds {
		t.Fatalf("with %q the step ended with %v:\n%s", with, err, output)
	}
	first, _, _ := strings.Cut(output, "\n")
	if resume, ok := strings.CutPrefix(first, "::stop-commands::"); !ok || !strings.HasSuffix(output, "\n::"+resume+"::\n") {
		t.Errorf("workflow commands are not suspended around:\n%s", output)
	}
	if strings.Contains(output, token) {
		t.Errorf("the token is in:\n%s", output)
	}
	return output
}

func TestActionWaitsForEverySuite(t *testing.T) {
	t.Parallel()
	s := newService(t)
	s.openGate(t)
	contains(t, act(t, s, nil, false), "run 1 of broken: failed: commit", "run 2 of gated: done", "run 3 of good: done", "failed runs: 1\n")
	contains(t, read(t, s.home, "outputs"), "runs=1 2 3\n")
}

func TestActionKeepsInputsAsText(t *testing.T) {
	t.Parallel()
	s := newService(t)
	contains(t, act(t, s, inputs{"suite": "good", "ref": hostileRef}, true), "run 1 of good: done")
	for _, name := range []string{"suite", "token", "timeout-seconds"} {
		act(t, s, inputs{name: "a[$(>pwned)]"}, false)
	}
	if _, err := os.Stat(filepath.Join(s.home, "pwned")); err == nil {
		t.Error("an input was run as code")
	}
}

func TestActionSaysWhyItFails(t *testing.T) {
	t.Parallel()
	s := newService(t)
	for reason, with := range map[string]inputs{
		"answered 401":           {"token": "wrong"},
		"token is empty":         {"token": ""},
		"no suite named":         {"suite": "other"},
		"is not a branch or tag": {"suite": "good", "ref": "other"},
		"must be a whole number": {"timeout-seconds": "1h"},
		"must start with https":  {"url": strings.Replace(s.url, "//", "//localhost@", 1)},
		"did not end within 5 s": {"suite": "gated", "timeout-seconds": "5"},
	} {
		contains(t, act(t, s, with, false), reason)
	}
}

func TestActionWaitsOutARestart(t *testing.T) {
	t.Parallel()
	s := newService(t)
	cmd := step(t, s, inputs{"suite": "gated", "timeout-seconds": "300"})
	output, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	awaitLine(t, output, "run 1 of gated: running")
	s.stop()
	awaitLine(t, output, "the service is away")
	s.openGate(t)
	s.start(t)
	rest, err := io.ReadAll(output)
	must(t, err)
	contains(t, string(rest), "run 1 of gated: done")
	must(t, cmd.Wait())
}

func TestDocumentedWorkflowFitsTheAction(t *testing.T) {
	need(t, "actionlint")
	dir := t.TempDir()
	must(t, os.CopyFS(filepath.Join(dir, "action"), os.DirFS("action")))
	workflow := regexp.MustCompile(`uses: .*`).ReplaceAllString(documented(t, "operations.md", "GitHub Actions")[0], "uses: ./action")
	write(t, filepath.Join(dir, ".github/workflows/perfbot.yml"), workflow)
	shell(t, dir, "git init -q; actionlint")
}
