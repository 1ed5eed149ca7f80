package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/perfbot/perfbot/cudaffi"
	"github.com/perfbot/perfbot/runner/turns"
)

// install builds a stand-in for one of the driver's libraries.
func (p *project) install(library, source string, options ...string) (path string) {
	path = filepath.Join(p.dir, library)
	if output, err := exec.Command("gcc", append([]string{"-shared", "-fPIC", "-o", path, source}, options...)...).CombinedOutput(); err != nil {
		p.Fatalf("%v\n%s", err, output)
	}
	p.env = append(p.env, "LD_LIBRARY_PATH="+p.dir, "NOTES="+p.dir, "CUDA_VISIBLE_DEVICES=0")
	return path
}

func (p *project) withGPU() *project {
	p.install("libnvidia-ml.so.1", "../../runner/testdata/nvml.c")
	return p
}

func TestLostGPUFailsNightsUntilItIsAccepted(t *testing.T) {
	p := parallelProject(t).withGitHub().withGPU()
	p.night()
	p.env = append(p.env, "CUDA_VISIBLE_DEVICES=2") // the stand-in has 0 and 1
	for range 2 {
		p.contains(p.fails(1, "run"), "had a GPU")
	}
	p.equal(p.expect("broken open")[0].Commits, []string{})
	p.equal(len(p.issues()), 1)
	p.equal(len(p.export()["A"].Values), 1)

	p.contains(p.perfbot("accept", "1"), "without a GPU")
	p.night()
	p.night("A=150")
	p.expect("broken accepted", "regression open A")
	p.equal(p.issues()[0].State, "closed")
	p.equal(len(p.query(`SELECT DISTINCT hardware FROM series`)), 2)
}

func TestFailingDriverFailsTheNightAndHidesNoSlowdown(t *testing.T) {
	p := parallelProject(t).withGitHub().withGPU()
	p.night()
	culprit := p.commit("A=150")
	for file, cause := range map[string]string{"mismatch": "version mismatch", "lost": "GPU is lost"} {
		p.write(file, "")
		p.contains(p.fails(1, "run"), cause, "nvidia-smi")
		p.equal(p.expect("broken open")[0].Commits, []string{})
		p.check(os.Remove(filepath.Join(p.dir, file)))
	}
	p.night()
	p.equal(p.expect("broken fixed", "regression open A")[1].Commits, []string{culprit})
}

func TestBuiltinSuiteOnAFailingDriverMeasuresNothing(t *testing.T) {
	p := parallelProject(t)
	p.write("empty.c", "int cuInit(unsigned flags) { return 803; }\n")
	p.install("libcuda.so.1", filepath.Join(p.dir, "empty.c"))
	_, stderr := p.finish(1, p.bare("run"))
	p.contains(stderr, "libcuda.so.1")
	exported, _ := p.finish(0, p.bare("export"))
	p.equal(exported, "")
}

// storeKernel writes to the address that it is given.
const storeKernel = `.version 7.0
.target sm_50
.address_size 64
.visible .entry store(.param .u64 address) {
	.reg .u64 %address;
	ld.param.u64 %address, [address];
	st.global.u32 [%address], 1;
}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// launchKernel is a benchmark on the GPU. If its checkout has the file "stray",
// its kernel writes out of bounds, which ends all use of CUDA in the process.
func launchKernel() error {
	ctx := must(must(must(cudaffi.Open()).Device(0)).Retain())
	stream, kernel := must(ctx.NewStream()), must(must(ctx.LoadModule([]byte(storeKernel))).DeclareFunction("store", 8))
	address := must(cudaffi.Alloc[uint32](ctx, 1)).Arg()
	if _, err := os.Stat("stray"); err == nil {
		address = cudaffi.Scalar(cudaffi.DevicePtr(8))
	}
	one := cudaffi.Config{Grid: cudaffi.Dim{X: 1}, Block: cudaffi.Dim{X: 1}}
	launch := func(calls int) (err error) {
		for ; calls > 0 && err == nil; calls-- {
			err = errors.Join(stream.Launch(kernel, one, address), stream.Synchronize())
		}
		return err
	}
	setup := func() (turns.Block, error) { return turns.Block{Run: launch}, nil }
	return turns.Suite{Cases: []turns.Case{{Name: "launch", Calls: 100, Setup: setup}}}.Run(os.Stdout)
}

func TestGPUStickyErrorCostsOneNight(t *testing.T) {
	if os.Getenv(turns.SocketVariable) != "" {
		if err := launchKernel(); err != nil {
			t.Fatal(err)
		}
		return
	}
	if _, err := cudaffi.Open(); err != nil && os.Getenv("CUDAFFI_GPU_ONLY") == "" {
		t.Skip("needs a GPU: ", err)
	}
	p := newProject(t)
	p.suite = `threshold = "50%"`
	p.write("repo/bench.sh", fmt.Sprintf("PERFBOT_TEST_AS_MAIN= exec '%s' -test.run '^%s$'", must(os.Executable()), t.Name()))
	s := p.serve(yearly)
	night := func(state string, edits ...string) {
		p.commit(edits...)
		s.await(s.trigger(""), state)
	}
	night("done")
	night("failed", "+stray")
	p.expect("broken open")
	p.eventually("the issue", func() bool {
		issue, _ := os.ReadFile(p.state("issues", "finding-1.md"))
		return strings.Contains(string(issue), "ILLEGAL_ADDRESS")
	})
	night("done", "-stray")
	p.expect("broken fixed")
	launch := p.export()["launch"]
	p.equal(len(launch.Values), 2)
	t.Logf("on %s, before and after the fault: %v ns", launch.Hardware, launch.Values)
	p.equal(s.stop(syscall.SIGTERM), 0)
	p.expectNoChild()
}
