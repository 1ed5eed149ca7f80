package main

import (
	"os"
	"path/filepath"
	"testing"
)

// A benchmark's misdeeds cost one night at most, under caps that keep the host safe.
func TestUnrulyBenchmarks(t *testing.T) {
	slow(t)
	const once = `test -e $LAB/done || { touch $LAB/done; `
	for name, c := range map[string]struct {
		script, config string
		// cause is empty if the night succeeds all the same.
		cause     string
		megabytes int
	}{
		"crashes":              {"kill -SEGV $$", "", "SIGSEGV", 200},
		"fails every case":     {`printf -- '--- FAIL: BenchmarkA\n    a_test.go:1: no device\n'; exit`, "", "no device", 200},
		"stops itself":         {"kill -STOP $$", `timeout = "3s"`, "timed out", 200},
		"kills its group":      {"kill -KILL 0", "", "SIGKILL", 200},
		"forks daemons":        {once + "for i in $(seq 200); do (setsid sleep 600 &); done; }", "", "", 200},
		"logs gigabytes":       {once + "head -c 3000000000 /dev/zero >&2; }", "", "", 200},
		"prints without end":   {"yes BenchmarkA 1 1 ns/op", "", "more than 256 MB", 700},
		"exhausts memory":      {`ulimit -d 100000; exec awk 'BEGIN { for (s = "x"; ; ) s = s s }'`, "", "memory", 200},
		"is first to go":       {`echo "score $(cat /proc/self/oom_score_adj)"; exit 1`, "", "score 800", 200},
		"deletes its checkout": {once + `rm -rf "$PERFBOT_CHECKOUT"; exit 1; }`, "", "failed", 200},
	} {
		t.Run(name, func(t *testing.T) {
			p := parallelProject(t)
			p.suite = c.config
			p.night()
			p.write("repo/bench.sh", c.script+"\n"+benchScript)
			p.commit()
			if c.cause == "" {
				p.capped(c.megabytes, 0, p.command("run"))
				p.expect()
			} else {
				p.contains(p.capped(c.megabytes, 1, p.command("run")), c.cause)
			}
			log, err := os.Stat(p.state("logs", "2.log"))
			if p.check(err); log.Size() > 5<<20 { // 4 MB of the first process, then excerpts
				t.Errorf("the log has %d bytes", log.Size())
			}

			p.write("repo/bench.sh", benchScript)
			p.night()
			for _, f := range decodeLines[found](p, p.perfbot("findings", "--json")) {
				p.equal(f.State, "fixed")
			}
		})
	}
}

// The packages' own tests have the limits that take little memory to reach.
func TestInputPastALimitIsRefused(t *testing.T) {
	slow(t)
	p := parallelProject(t)
	p.write("huge", "")
	p.check(os.Truncate(filepath.Join(p.dir, "huge"), 100<<30))
	for _, c := range []struct {
		args              []string
		status, megabytes int
		want              string
	}{
		{[]string{"findings", "--config", "/dev/zero"}, 2, 100, "1 MiB"},
		{[]string{"import", "--suite", "s", "huge"}, 1, 100, "1024 MiB"},
		{[]string{"import", "--suite", "s", "/dev/zero"}, 1, 1400, "1024 MiB"},
		{[]string{"detect", "/dev/zero"}, 1, 700, "256 MiB"},
	} {
		p.contains(p.capped(c.megabytes, c.status, p.command(c.args...)), c.want)
	}

	p.suite = `results = "out"`
	p.write("repo/bench.sh", "truncate -s 100G out")
	p.commit()
	p.contains(p.capped(200, 1, p.command("run")), "256 MB")
}

func TestOversizedProfileIsRefusedAndTheFindingStands(t *testing.T) {
	slow(t)
	for _, script := range []string{
		"echo main 5 >$PERFBOT_PROFILE; truncate -s 100G $PERFBOT_PROFILE",
		"head -c 16000000 /dev/zero | gzip >part; for i in $(seq 500); do cat part; done",
	} {
		p := newProject(t)
		p.suite = "profile = '" + script + "'"
		p.night()
		p.commit("A=150")
		p.contains(p.capped(900, 0, p.command("run")), "more than 256 MB")
		p.expect("regression open A")
	}
}
