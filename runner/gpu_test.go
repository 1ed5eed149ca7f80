package runner

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/internal/host"
)

func TestNVML(t *testing.T) {
	lib := t.TempDir()
	if out, err := exec.Command("gcc", "-shared", "-fPIC", "-o", lib+"/libnvidia-ml.so.1", "testdata/nvml.c").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	t.Setenv("LD_LIBRARY_PATH", lib)
	onGPU := func(t *testing.T, notes ...string) *project {
		p := newProject(t)
		p.commit("results", oneResult)
		t.Setenv("NOTES", p.notes)
		t.Setenv("CUDA_VISIBLE_DEVICES", "0")
		for _, note := range notes {
			write(t, p.notes+"/"+note, "")
		}
		return p
	}

	t.Run("the visible device is described", func(t *testing.T) {
		p := onGPU(t)
		for visible, want := range map[string]string{"1,0": "Model 1", "GPU-10": "Model 1", "2": "", "-1": ""} {
			p.suite.Env["CUDA_VISIBLE_DEVICES"] = visible
			equal(t, p.measure(Job{}).Facts[bench.FactGPU], want)
		}
		delete(p.suite.Env, "CUDA_VISIBLE_DEVICES")
		m := p.measure(Job{})
		equal(t, m.Facts[bench.FactGPU]+" "+m.Facts[bench.FactDriver], "Model 0 580.1")
		equal(t, m.Conditions, bench.Conditions{SMClockMHz: 1000, MemoryClockMHz: 2000, Throttled: []string{"power cap"}})
	})
	t.Run("a busy GPU is waited for, in vain only once", func(t *testing.T) {
		p := onGPU(t, "leaving")
		w := p.open()
		for _, want := range []struct {
			users  int
			waited bool
		}{{0, true}, {1, true}, {1, false}} {
			waited := false
			m, err := w.Measure(t.Context(), Job{Head: w.Head(), To: 1, Budget: 1200 * time.Millisecond, Progress: func(doing string, _, _ int) {
				waited = waited || doing == "waiting for other users of the GPU"
			}})
			check(t, err)
			equal(t, []any{m.Conditions.OtherUsers, waited}, []any{want.users, want.waited})
			write(t, p.notes+"/staying", "")
		}
	})
	t.Run("exclusive-process mode runs one process at a time", func(t *testing.T) {
		p := onGPU(t, "exclusive")
		p.suite.Run = `! kill -0 "$(cat "$NOTES/holder")" || exit 3; echo $$ > "$NOTES/holder"` + "\n" + player("a::1:10")
		samples := samplesOf(t, p.measure(Job{Base: p.commit(), To: 2}), "a", "ns")
		equal(t, samples.Pairs, []bench.Pair{{Base: []float64{10}, Head: []float64{10}}, {Index: 1, Base: []float64{10}, Head: []float64{10}}})
		equal(t, samples.MethodReason, "the GPU is in exclusive-process mode")
	})
	t.Run("a failing driver blames nobody", func(t *testing.T) {
		_, err := onGPU(t, "mismatch").try(Job{})
		_ = failsWith[*InfraError](t, err, "version mismatch")
		p := onGPU(t)
		p.suite.Run = "touch $NOTES/lost; exit 1"
		_, err = p.try(Job{})
		_ = failsWith[*InfraError](t, err, "GPU is lost")
	})
}

func TestServiceLeavesTheMeasuringCoreToItsJobs(t *testing.T) {
	if len(host.CPUs()) < 2 {
		t.Skip("there is only one CPU")
	}
	allowed := func(status string) string {
		out, _ := exec.Command("awk", "/^Cpus_allowed_list/ {print $2}", status).Output()
		return string(out)
	}
	before := allowed("/proc/self/status")
	p := newProject(t)
	p.commit("results", oneResult)
	p.suite.Run = "awk '/^Cpus_allowed_list/ {print $2}' /proc/self/status > $NOTES/cpus; cat results"
	AvoidMeasuringCore()
	defer host.RunOn(host.CPUs())
	threads, _ := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		var set unix.CPUSet
		if id, _ := strconv.Atoi(thread.Name()); unix.SchedGetaffinity(id, &set) == nil && set.IsSet(slices.Max(host.CPUs())) {
			t.Errorf("thread %d may still use the measuring core", id)
		}
	}
	p.measure(Job{})
	equal(t, p.note("cpus")[0]+"\n", before)
}
