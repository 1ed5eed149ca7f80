package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/githubtest"
	"github.com/perfbot/perfbot/internal/scale/fill"
	"github.com/perfbot/perfbot/store"
)

const (
	suiteName = "binding"
	// The suite's processes print one of so many prepared outputs in turn, each
	// with so many values of every series.
	variants, repeats = 13, 5
	// slowed is how many benchmarks a commit with the state "slow" makes slower.
	slowed = 5
)

// benchScript costs little, so that a night's time is mostly perfbot's own.
const benchScript = `read state <state; read n <"$LAB/turn"; echo $(( (n + 1) %% %d )) >"$LAB/turn"; echo >>"$LAB/processes"
ln -sf "$LAB/output/twins-$n" twins.txt; exec cat "$LAB/output/$state-$n"
`

const projectConfig = `data_dir = %q
listen = "127.0.0.1:0"
[github]
repo = "acme/binding"
api_url = %q
poll_interval = %q
[[suite]]
name = %q
repo = "repo"
run = ". ./bench.sh"
twin_results = "twins.txt"
env = {LAB = %q}
`

// needProject makes a repository with a scripted suite, a data folder that holds
// its history, a GitHub on loopback, and the perfbot.toml that joins them.
func (t *trial) needProject() (err error) {
	if t.github != nil {
		return nil
	}
	if t.github, err = githubtest.Start("acme/binding"); err != nil {
		return err
	}
	context.AfterFunc(t.ctx, t.github.Close)
	commits, err := t.makeRepo()
	if err != nil {
		return err
	}
	facts, err := t.hostFacts()
	if err != nil {
		return err
	}
	history := fill.History{Suite: suiteName, Series: t.series, Nights: t.nights, Findings: t.findings,
		Detailed: 3, Facts: facts, Commits: commits, End: time.Now().Add(-time.Hour)}
	if err := history.Write(t.ctx, t.path("data")); err != nil {
		return err
	}
	bytes, err := folderSize(t.path("data"))
	t.record("Series × nights, findings; on disk", "%d × %d, %d; %s", t.series, t.nights, t.findings, megabytes(bytes))
	return errors.Join(err, t.write("perfbot.toml", t.config("data", "1m")))
}

func (t *trial) config(dataDir, pollInterval string) string {
	return fmt.Sprintf(projectConfig, dataDir, t.github.URL, pollInterval, suiteName, t.dir)
}

// makeRepo returns a commit for each night, oldest first.
func (t *trial) makeRepo() ([]string, error) {
	err := t.write("turn", "0\n")
	random := rand.New(rand.NewPCG(2, 2))
	for n := range variants {
		fast, twins := t.goText(1, random)
		slow, _ := t.goText(1.2, random)
		for name, text := range map[string]string{"fast": fast, "slow": slow, "twins": twins} {
			err = errors.Join(err, t.write(fmt.Sprintf("output/%s-%d", name, n), text))
		}
	}
	_, initErr := t.output("", "git", "init", "-q", "-b", "main", "repo")
	if err := errors.Join(err, initErr); err != nil {
		return nil, err
	}
	if err := t.commit(t.nights, "fast"); err != nil {
		return nil, err
	}
	list, err := t.output("", "git", "-C", "repo", "rev-list", "--reverse", "main")
	return strings.Fields(list), err
}

// goText is one process's output, with the first benchmarks slowed by a factor.
func (t *trial) goText(factor float64, random *rand.Rand) (results, twins string) {
	var own, others strings.Builder
	for i := 0; i < t.series; i += 4 {
		if i == 4*slowed {
			factor = 1
		}
		metric, _ := fill.Metric(i)
		for range repeats {
			fmt.Fprintf(&own, "%s \t 1000000\t %.1f ns/op\t %v allocs/op\t %v driver-calls/op\n",
				metric.Name, factor*fill.Value(i, random), fill.Value(i+2, random), fill.Value(i+3, random))
			fmt.Fprintf(&others, "%s \t 1000000\t %.1f ns/op\n", metric.Name, fill.Value(i+1, random))
		}
	}
	return own.String(), others.String()
}

// commit adds commits at which the suite is "fast" or "slow".
func (t *trial) commit(count int, state string) error {
	var stream strings.Builder
	_, unborn := t.output("", "git", "-C", "repo", "rev-parse", "--verify", "main")
	if unborn == nil {
		stream.WriteString("reset refs/heads/main\nfrom refs/heads/main^0\n")
	}
	for range count {
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter Author <author@example.com> %d +0000\ndata 6\nChange\n", time.Now().Unix())
		for name, text := range map[string]string{"state": state + "\n", "bench.sh": fmt.Sprintf(benchScript, variants)} {
			fmt.Fprintf(&stream, "M 644 inline %s\ndata %d\n%s\n", name, len(text), text)
		}
	}
	_, err := t.output(stream.String(), "git", "-C", "repo", "fast-import", "--quiet")
	return err
}

// hostFacts learns from a first night what a later one will find, since a
// history on other hardware would not be its own.
func (t *trial) hostFacts() (bench.Facts, error) {
	if err := t.write("first.toml", t.config("first", "1m")); err != nil {
		return nil, err
	}
	if _, err := t.output("", t.perfbot, "run", "--dry-run", "--config", "first.toml"); err != nil {
		return nil, err
	}
	s, err := store.Open(t.ctx, t.path("first"))
	if err != nil {
		return nil, err
	}
	defer s.Close()
	hosts, err := s.Hosts(t.ctx)
	if err != nil {
		return nil, err
	}
	return hosts[0].Facts, nil
}

func folderSize(dir string) (bytes int64, err error) {
	err = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			bytes += info.Size()
		}
		return err
	})
	return bytes, err
}
