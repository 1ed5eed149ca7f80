package main

import (
	"bufio"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/perfbot/perfbot/internal/githubtest"
)

var (
	killCount = flag.Int("kills", 36, "how often TestKillAtAnyMoment kills perfbot")
	killSeed  = flag.Uint64("kill-seed", 1, "the seed of its moments")
)

// story is a baseline, a slowdown to bisect and post, and its fix.
var story = [][]string{{"B=200"}, {"B=200", "A=150", "C=300"}, {"A=100"}}

// calmNight is how a night of the story goes when nothing disturbs it.
type calmNight struct {
	took time.Duration
	jobs []string
}

const jobsOfLastCommit = `SELECT purpose FROM jobs WHERE run_id =
	(SELECT min(id) FROM runs WHERE commit_sha = (SELECT commit_sha FROM runs ORDER BY id DESC LIMIT 1)) ORDER BY id`

// tell commits each night of the story, has night run it, and checks what people see.
func (p *project) tell(night func(index int)) {
	p.noise = negligibleNoise // so that every telling needs the same jobs
	for i, edits := range story {
		var commits []string
		for _, edit := range edits {
			commits = append(commits, p.commit(edit))
		}
		night(i)
		p.equal(len(p.github.Issues()), 1+min(i, 1))
		if i == 1 {
			p.equal(p.expect("regression open A")[0].Commits, commits[1:2])
		}
	}
	p.expect("regression fixed A")
	p.equal(p.issues()[0].State, "closed")
	p.equal(len(p.issues()[0].Comments), 1)
	p.equal(p.query(`SELECT error FROM runs WHERE state != 'done'`), []string{})
	p.equal(len(p.export()["A"].Values), len(p.query(`SELECT id FROM runs`)))
}

func TestKillAtAnyMoment(t *testing.T) {
	slow(t)
	var calm []calmNight
	p := parallelProject(t).withGitHub()
	p.tell(func(int) {
		start := time.Now()
		p.perfbot("run")
		calm = append(calm, calmNight{time.Since(start), p.query(jobsOfLastCommit)})
	})

	// Much of a night is waiting, so several are harassed at once.
	killers := min(1+*killCount/72, 4)
	var all sync.WaitGroup
	for n := range killers {
		k := &killer{random: rand.New(rand.NewPCG(*killSeed, uint64(n))), left: (*killCount + n) / killers, hit: map[string]int{}}
		all.Go(func() {
			for round := 1; k.left > 0 && !t.Failed(); round++ {
				t.Run(fmt.Sprint(n, ".", round), func(t *testing.T) { k.round(newProject(t).withGitHub(), calm) })
			}
			t.Log("kills:", k.hit)
		})
	}
	all.Wait()
}

type killer struct {
	random *rand.Rand
	// left is how many kills remain.
	left int
	// hit counts the kills by stage.
	hit map[string]int
}

func (k *killer) round(p *project, calm []calmNight) {
	p.tell(func(i int) {
		k.harass(p, calm[i].took)
		p.equal(p.query(jobsOfLastCommit), calm[i].jobs)
	})
}

// The stages that a kill is aimed at. Making the database and posting take
// milliseconds, so chance alone would seldom hit them.
const (
	migrating = "migrating"
	running   = "running"
	posting   = "posting"
)

// harass kills one night again and again, and then lets it finish.
func (k *killer) harass(p *project, length time.Duration) {
	stages := slices.Concat(slices.Repeat([]string{running}, 8), slices.Repeat([]string{posting}, 3))
	if _, err := os.Stat(p.state()); err != nil {
		stages = slices.Insert(stages, 0, migrating, migrating, migrating)
	}
	kept := []string{}
	for _, stage := range stages {
		if k.left == 0 {
			break
		}
		if !k.strike(p, stage, length) {
			return
		}
		k.left--
		k.hit[stage]++
		p.expectNoChild()
		jobs := p.inspectWreck()
		p.equal(jobs[:min(len(kept), len(jobs))], kept)
		kept = jobs
	}
	p.perfbot("run")
}

// strike runs a night, and reports whether it was killed before it ended.
func (k *killer) strike(p *project, stage string, length time.Duration) bool {
	night := p.command("run")
	log, err := night.StderrPipe()
	p.check(err)
	delay := time.Duration(k.random.Float64() * float64(map[string]time.Duration{migrating: 8 * time.Millisecond, running: length / 3, posting: 3 * time.Millisecond}[stage]))
	p.check(os.RemoveAll(p.state("open.lock"))) // it appears again as migrating begins
	p.check(night.Start())
	arm := sync.OnceFunc(func() { time.AfterFunc(delay, func() { _ = night.Process.Kill() }) })
	switch stage {
	case migrating:
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Microsecond) {
			if _, err := os.Stat(p.state("open.lock")); err == nil {
				break
			}
		}
		arm()
	case posting:
		p.github.Inject(func(r githubtest.Request) githubtest.Fault {
			if r.Method != http.MethodGet {
				arm()
			}
			return githubtest.NoFault
		})
		defer p.github.Inject(nil)
	}
	var output strings.Builder
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if fmt.Fprintln(&output, lines.Text()); stage == running && strings.Contains(lines.Text(), "run started") {
			arm()
		}
	}
	if err := night.Wait(); err != nil && night.ProcessState.Exited() {
		p.Fatalf("the next start did not carry on: %v\n%s", err, &output)
	}
	return !night.ProcessState.Exited()
}

// inspectWreck checks that the database is whole, and returns its measurements.
func (p *project) inspectWreck() (jobs []string) {
	db := p.snapshot()
	defer db.Close()
	p.equal(p.column(db, `PRAGMA integrity_check`), []string{"ok"})
	if p.column(db, `PRAGMA user_version`)[0] == "0" {
		p.equal(p.column(db, `SELECT name FROM sqlite_schema`), []string{})
		return []string{}
	}
	p.equal(p.column(db, `SELECT "table" FROM pragma_foreign_key_check`), []string{})
	return p.column(db, `SELECT id || hex(measurement_gz) FROM jobs ORDER BY id`)
}

// A hang takes another share of the budget each time, and later jobs are given what is left.
func TestKillAfterAHangRepeatsNoMeasurement(t *testing.T) {
	slow(t)
	p := parallelProject(t)
	p.suite = "timeout = '2s'\nprofile = 'test -e $LAB/profiling || { touch $LAB/profiling; sleep 2; }'"
	p.night()
	for _, edit := range []string{"B=200", "A=150", "+hang", "B=200", "B=200", "-hang", "B=200", "B=200"} {
		p.commit(edit)
	}
	night := p.command("run")
	p.check(night.Start())
	p.eventually("the end of the bisection", func() bool {
		_, err := os.Stat(filepath.Join(p.dir, "profiling"))
		return err == nil
	})
	p.check(night.Process.Kill())
	_ = night.Wait()
	const jobs = `SELECT purpose || base || head FROM jobs ORDER BY id`
	finished := p.query(jobs)
	p.perfbot("run")
	p.equal(p.query(jobs), finished)
	p.expect("regression open A")
}
