package runner

import (
	"strings"
	"testing"

	"github.com/perfbot/perfbot/internal/bench"
)

func TestPullRequestGetsNoEnvSecret(t *testing.T) {
	needSandbox(t)
	p := newProject(t)
	p.suite.SecretEnv = map[string]bench.Secret{"LITERAL": {Value: "literal-value"}, "STORED": {File: "/license", Value: "stored-value"}}
	p.suite.Build = `test -z "$LITERAL$STORED"`
	p.suite.Run = p.suite.Build + " && cat results"
	head := p.commit("results", oneResult)
	equal(t, p.measure(Job{Base: head, Sandbox: true}).Pairs, 1)
	_, err := p.try(Job{})
	_ = failsWith[*BuildError](t, err, "status 1") // a branch gets them
}

func TestEnvSecretIsOnNoCommandLine(t *testing.T) {
	p := newProject(t)
	p.suite.SecretEnv = map[string]bench.Secret{"STORED": {File: "/license", Value: "stored-value"}}
	// Records the command line of each ancestor up to the test process.
	p.suite.Build = `echo "$STORED" >$NOTES/value; pid=$$
		while [ "$pid" -gt 1 ] && tr '\0' ' ' </proc/$pid/cmdline >>$NOTES/arguments; do pid=$(awk '/^PPid/ { print $2 }' /proc/$pid/status); done`
	p.commit("results", oneResult)
	p.measure(Job{})
	equal(t, p.note("value"), []string{"stored-value"})
	if arguments := strings.Join(p.note("arguments"), " "); strings.Contains(arguments, "stored-value") || !strings.Contains(arguments, " "+jobArgument) {
		t.Errorf("command lines are %q", arguments)
	}
}

func TestBuildKeyDependsOnSecretSourceNotValue(t *testing.T) {
	p := newProject(t)
	p.suite.Build = "echo built >>$NOTES/builds"
	p.commit("results", oneResult)
	for _, c := range []struct {
		secret     bench.Secret
		buildCount int
	}{
		{bench.Secret{File: "/a", Value: "first"}, 1},
		{bench.Secret{File: "/a", Value: "rotated"}, 1},
		{bench.Secret{File: "/b", Value: "rotated"}, 2},
		{bench.Secret{Value: "literal"}, 3},
		{bench.Secret{Value: "edited"}, 4},
	} {
		p.suite.SecretEnv = map[string]bench.Secret{"LICENSE": c.secret}
		p.measure(Job{})
		equal(t, len(p.note("builds")), c.buildCount)
	}
}
