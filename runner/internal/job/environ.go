package job

import (
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/internal/harness"
	"github.com/perfbot/perfbot/runner/internal/proc"
	"github.com/perfbot/perfbot/runner/internal/sandbox"
)

// Environ is the environment of a suite's commands in one build.
func Environ(suite bench.Suite, b Build) []string {
	// With this order, an index means the same GPU to CUDA and to NVML.
	env := []string{"CUDA_DEVICE_ORDER=PCI_BUS_ID"}
	if b.SandboxHome != "" {
		env = append(append(env, sandbox.Environ()...), "HOME="+b.SandboxHome)
	} else {
		env = slices.Concat(env, getCargoOutputs(), proc.Environ())
	}
	env = append(env, "PERFBOT_COMMIT="+b.Commit, "PERFBOT_CHECKOUT="+b.Checkout())
	if suite.BenchRepo != "" {
		env = append(env, "PERFBOT_BENCHMARKS="+b.Benchmarks())
	}
	if b.Layout != 0 {
		env = append(env, "PERFBOT_LAYOUT="+strconv.Itoa(b.Layout))
	}
	env = append(env, harness.GetVariables(suite)...)
	workingDirectory := filepath.Join(b.Checkout(), suite.Dir)
	env = b.redirectOutputs(env, slices.Concat(toolOutputVariables, ambiguousOutputVariables), workingDirectory)
	inherited := env
	for _, name := range slices.Sorted(maps.Keys(suite.Env)) {
		env = append(env, name+"="+proc.Expand(suite.Env[name], inherited))
	}
	for _, name := range slices.Sorted(maps.Keys(suite.SecretEnv)) {
		switch secret := suite.SecretEnv[name]; {
		case b.SandboxHome != "": // a pull request gets no secret
		case secret.IsLiteral():
			env = append(env, name+"="+proc.Expand(secret.Value, inherited))
		default:
			env = append(env, name+"="+secret.Value)
		}
	}
	env = b.redirectOutputs(env, toolOutputVariables, workingDirectory)
	path, ok := proc.Lookup(env, "PATH")
	if !ok {
		path = "/usr/local/bin:/usr/bin:/bin"
	}
	return append(env, "PATH="+b.getVirtualEnv()+"/bin:"+path)
}
