package runner

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"maps"
	"os"
	"sync"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/internal/git"
	"github.com/perfbot/perfbot/runner/internal/harness"
	"github.com/perfbot/perfbot/runner/internal/proc"
)

// BuiltinCheckout returns the root of the git checkout around dir, if its HEAD
// holds the built-in suite.
func BuiltinCheckout(ctx context.Context, dir string) (root string, ok bool) {
	return git.RootHolding(ctx, dir, "cudaffi/overhead/cmd")
}

// measuresItself reports whether the suite is the one that this binary carries.
func measuresItself(suite bench.Suite) bool { return suite.Builtin && suite.Repo == "" }

// digestAdapter identifies the adapter that builds a suite, if it has one.
// Adapters are part of the executable, and leave files of theirs in the build.
func digestAdapter(suite bench.Suite) (string, error) {
	if suite.Harness.Name == "" {
		return "", nil
	}
	hash, err := executableHash()
	return digest(hash, suite.Harness), err
}

// withRecipe fills in the commands of the built-in suite or of a harness.
func withRecipe(suite bench.Suite) (bench.Suite, error) {
	if suite.Harness.Name != "" {
		return harness.ApplyRecipe(suite)
	}
	if !suite.Builtin {
		return suite, nil
	}
	if measuresItself(suite) {
		self, err := os.Executable()
		suite.Build, suite.Run, suite.Profile, suite.Layouts = "", "exec "+proc.Quote(self)+" overhead", "", 0
		return suite, err
	}
	// Without debug information, which no profile needs, linking takes half the time.
	suite.Build = `go build -trimpath "-ldflags=-w -randlayout=${PERFBOT_LAYOUT:-0}" -o overhead ./cudaffi/overhead/cmd`
	suite.Run = "exec ./overhead"
	suite.Profile = `exec ./overhead -profile "$PERFBOT_PROFILE"`
	if len(suite.Sources) == 0 {
		suite.Sources = []string{"cudaffi/overhead", ":(exclude)*_test.go", ":(exclude)*.md"}
	}
	// GOFLAGS must not be empty, or Go would read the user's saved value.
	env := map[string]string{"GOFLAGS": "-buildvcs=false", "GOWORK": "off", "GO111MODULE": "on", "CGO_ENABLED": "1"}
	maps.Copy(env, suite.Env)
	suite.Env = env
	return suite, nil
}

// executableHash stands in for a commit when the binary measures itself.
var executableHash = sync.OnceValues(func() (string, error) {
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return "", err
	}
	defer self.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, self)
	return hex.EncodeToString(hash.Sum(nil)[:20]), err
})
