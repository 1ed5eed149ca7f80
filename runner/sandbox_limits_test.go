package runner

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/perfbot/perfbot/internal/bench"
)

func TestSandboxLimits(t *testing.T) {
	needSandbox(t)
	need(t, "python3")
	for name, test := range map[string]struct{ build, expected string }{
		"memory":    {`python3 -c 'import time; a = b"x" * 100_000_000; time.sleep(600)'`, "`sandbox_memory`, 64 MB"},
		"tmpfs":     {"for i in $(seq 10); do head -c 7000000 /dev/zero > /dev/shm/$i; done; sleep 600", "`sandbox_memory`, 64 MB"},
		"processes": {"for i in $(seq 50); do sleep 600 & done; wait", "`sandbox_processes`, 40 "},
		"disk":      {"for i in $(seq 100); do head -c 1000000 /dev/zero > $HOME/$i; sleep 0.02; done", "`sandbox_disk`, 8.0 MB"},
		// CUDA reserves far more address space than the host has memory.
		"address space": {`python3 -c 'import mmap, time; a = mmap.mmap(-1, 1 << 40, mmap.MAP_PRIVATE, 0); time.sleep(0.5)'`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			p.commit("results", oneResult)
			p.suite.Env["PATH"] = "/usr/bin:/bin"
			p.suite.Build, p.suite.Sandbox = test.build, bench.SandboxLimits{MemoryBytes: 64e6, ProcessCount: 40, DiskBytes: 8e6}
			if _, err := p.try(Job{Sandbox: true}); test.expected == "" {
				check(t, err)
			} else {
				_ = failsWith[*BuildError](t, err, "the build exceeded "+test.expected)
			}
		})
	}
}

func TestSandboxedBuildCannotReachLoopback(t *testing.T) {
	needSandbox(t)
	need(t, "curl")
	local := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the sandbox reached the host's loopback") }))
	defer local.Close()
	t.Setenv("CUDAARCHS", "90")
	p := newProject(t)
	p.commit("results", oneResult)
	p.suite.Build = fmt.Sprintf(`set -ex; test "$CUDAARCHS" = 90
		if curl -s %[1]s; then exit 1; fi; curl -s --noproxy '' %[1]s | grep 'own address of the host'`, local.URL)
	p.measure(Job{Sandbox: true})
}

func TestSandboxWorksWithoutRoot(t *testing.T) {
	needSandbox(t)
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run without root")
	}
	rerunTests(t, "^(TestSandboxLimits|TestSandboxedBuildCannotReachLoopback)$", 65534, nil)
}
