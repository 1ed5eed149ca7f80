package runner

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/slurmtest"
)

func TestSlurmAsksForTheTargetsGPUAndCPUs(t *testing.T) {
	tools := t.TempDir()
	write(t, tools+"/scontrol", `#!/bin/sh
echo 'NodeName=a CPUTot=8 Gres=(null) Partitions=p'
echo 'NodeName=b CPUEfctv=60 CPUTot=64 Gres=gpu:h100:8(S:0-1) Partitions=other,p'
echo 'NodeName=c CPUEfctv=32 CPUTot=32 Gres=gpu:a100:4 Partitions=p'
echo 'NodeName=d CPUEfctv=2 CPUTot=2 Gres=gpu:h100:1 Partitions=other'`)
	t.Setenv("PATH", tools)
	for gpu, expected := range map[string]string{
		"":       "--cpus-per-task=8 --partition=p",
		"any":    "--cpus-per-task=32 --partition=p --gres=gpu:1",
		"h100":   "--cpus-per-task=60 --partition=p --gres=gpu:h100:1",
		"absent": "--cpus-per-task=1 --partition=p --gres=gpu:absent:1",
	} {
		command := strings.Join(getSlurmCommand(t.Context(), bench.Target{Name: "t", Partition: "p", GPU: gpu}), " ")
		if !strings.HasSuffix(command, expected) || !strings.Contains(command, " --exclusive ") {
			t.Errorf("got %q, expected it to end with %q", command, expected)
		}
	}
}

func TestSlurm(t *testing.T) {
	cluster := slurmtest.Start(t)
	a := bench.Target{Name: "first", Partition: slurmtest.PartitionA, QueueTimeout: time.Minute}
	b := bench.Target{Name: "second", Partition: slurmtest.PartitionB, QueueTimeout: time.Minute}
	start := func(ctx context.Context, w *Workspace, target bench.Target) chan error {
		done := make(chan error, 1)
		go func() {
			m, err := w.Measure(ctx, Job{Base: w.Head(), Head: w.Head(), To: 2, Target: target})
			if err == nil && len(m.Samples) != 3000 {
				err = errors.New("samples were lost on the way")
			}
			done <- err
		}()
		return done
	}
	hanging := func(t *testing.T) *project {
		p := newProject(t)
		p.commit()
		p.suite.Run = daemon + "sleep 600"
		return p
	}
	allGone := func(p *project) {
		eventually(p.T, "no job or child is left", func() bool { return len(cluster.Jobs()) == 0 && !p.survivors() })
	}

	t.Run("each target gets one allocation", func(t *testing.T) {
		p := newProject(t)
		p.commit()
		p.suite.Run = `echo $SLURM_JOB_PARTITION:$SLURM_JOB_ID >> $NOTES/jobs; seq -f 'Benchmark%g 1 1 ns/op' 3000`
		p.suite.Targets = []bench.Target{a, {Name: "typo", Partition: "absent"}}
		w := p.open()
		for _, done := range []chan error{start(t.Context(), w, a), start(t.Context(), w, b)} {
			check(t, <-done)
		}
		jobs := slices.Compact(slices.Sorted(slices.Values(p.note("jobs"))))
		if len(p.note("jobs")) != 8 || len(jobs) != 2 || !strings.HasPrefix(jobs[1], "b:") {
			t.Errorf("processes ran in %v", p.note("jobs"))
		}
		_ = failsWith[*InfraError](t, <-start(t.Context(), w, p.suite.Targets[1]), "partition")
		found := p.runner.Check(t.Context(), p.suite)
		equal(t, []bool{found[len(found)-2].OK, found[len(found)-1].OK}, []bool{true, false})
	})
	t.Run("a step has the whole node of its own partition, also inside another allocation", func(t *testing.T) {
		p := newProject(t)
		p.commit("results", oneResult)
		for name, value := range map[string]string{"SLURM_JOB_ID": "999", "SLURM_CPUS_PER_TASK": "1", "SRUN_CPUS_PER_TASK": "1", "SLURM_TIMELIMIT": "7"} {
			t.Setenv(name, value)
		}
		p.suite.Run = `echo $SLURM_JOB_PARTITION $SLURM_CPUS_ON_NODE $(squeue -h -j $SLURM_JOB_ID -O tres-alloc:80,timelimit) > $NOTES/step; cat results`
		var log strings.Builder
		w, err := p.runner.Open(t.Context(), p.suite, &log)
		check(t, err)
		defer w.Close()
		_, err = w.Measure(t.Context(), Job{Head: w.Head(), To: 1, Target: b})
		check(t, err)
		equal(t, p.note("step"), []string{"b", "2", "cpu=2,mem=1000M,node=1,billing=2", "7:00"})
		equal(t, strings.Contains(log.String(), slurmtest.PrologMessage), true)
	})
	t.Run("a full queue and a cancel from outside blame nobody", func(t *testing.T) {
		p := hanging(t)
		w := p.open()
		done := start(t.Context(), w, a)
		p.awaitDaemon()
		impatient := b
		impatient.QueueTimeout = 500 * time.Millisecond
		_ = failsWith[*InfraError](t, <-start(t.Context(), w, impatient), "no node came free")
		eventually(t, "the waiting job is withdrawn", func() bool { return len(cluster.Jobs()) == 1 })
		cluster.Run("scancel", cluster.Jobs()...)
		_ = failsWith[*InfraError](t, <-done, "Slurm")
		allGone(p)
	})
	t.Run("cancelling a run cancels its job", func(t *testing.T) {
		p := hanging(t)
		ctx, cancel := context.WithCancel(t.Context())
		done := start(ctx, p.open(), a)
		p.awaitDaemon()
		cancel()
		equal(t, errors.Is(<-done, context.Canceled), true)
		allGone(p)
	})
	t.Run("no job outlives a killed perfbot", func(t *testing.T) {
		p := hanging(t)
		cmd := exec.Command(os.Args[0], "victim", p.dir, "slurm")
		cmd.Env = append(os.Environ(), "NOTES="+p.notes)
		check(t, cmd.Start())
		p.awaitDaemon()
		check(t, cmd.Process.Kill())
		_ = cmd.Wait()
		allGone(p)
	})
	t.Run("a lost node blames nobody", func(t *testing.T) {
		p := hanging(t)
		done := start(t.Context(), p.open(), a)
		p.awaitDaemon()
		cluster.Run("scontrol", "update", "NodeName=n1", "State=DOWN", "Reason=test")
		_ = failsWith[*InfraError](t, <-done, "Slurm")
		allGone(p)
	})
}
