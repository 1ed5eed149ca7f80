package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"
)

// onSmallDisk puts the data folder on a file system of its own.
func (p *project) onSmallDisk() *project {
	p.check(os.Mkdir(p.state(), 0o700))
	if err := unix.Mount("tmpfs", p.state(), "tmpfs", 0, "size=16m"); err != nil {
		p.Skip("needs the right to mount a tmpfs: ", err)
	}
	p.Cleanup(func() { p.check(unix.Unmount(p.state(), unix.MNT_DETACH)) })
	return p
}

// fillDisk leaves only so many bytes free, until the returned function is called.
func (p *project) fillDisk(free int) (clean func()) {
	var disk unix.Statfs_t
	p.check(unix.Statfs(p.state(), &disk))
	p.check(os.WriteFile(p.state("filler"), make([]byte, int(disk.Bavail)*int(disk.Bsize)-free), 0o600))
	return func() { p.check(os.Remove(p.state("filler"))) }
}

// attempt runs a command that may or may not get its job done.
func (p *project) attempt(args ...string) (output string, done bool) {
	p.Helper()
	command := p.command(args...)
	out, err := command.CombinedOutput()
	if status := command.ProcessState.ExitCode(); status != 0 && status != 1 {
		p.Fatalf("perfbot %v: %v\n%s", args, err, out)
	}
	return string(out), err == nil
}

func TestFullDiskLosesNothingAndBlamesNoCommit(t *testing.T) {
	slow(t)
	// Each amount runs out at another step: opening, fetching, checking out, saving.
	for _, kilobytes := range []int{0, 40, 80, 130, 200, 300, 420, 560} {
		t.Run(fmt.Sprint(kilobytes, "KB"), func(t *testing.T) {
			p := parallelProject(t).withGitHub().onSmallDisk()
			p.night()
			p.commit()
			culprit := p.commit("A=150")
			p.commit()
			clean := p.fillDisk(kilobytes << 10)
			if output, done := p.attempt("run"); !done && !strings.Contains(strings.ToLower(output), "no space left") {
				p.contains(output, "disk is full")
			}
			clean()
			p.perfbot("run")
			var blamed []string
			for _, f := range decodeLines[found](p, p.perfbot("findings", "--json")) {
				if blamed = append(blamed, f.Commits...); f.Kind != "regression" {
					p.equal(f.String(), "broken fixed")
				}
			}
			p.equal(blamed, []string{culprit})
			p.equal(p.query(`PRAGMA integrity_check`), []string{"ok"})
		})
	}
}

func TestReadOnlyDataFolderIsNamedAndLosesNothing(t *testing.T) {
	p := parallelProject(t).onSmallDisk()
	p.night()
	p.commit("A=150")
	p.check(unix.Mount("", p.state(), "", unix.MS_REMOUNT|unix.MS_RDONLY, ""))
	for _, command := range []string{"run", "serve"} {
		p.contains(p.fails(1, command), p.state(), "read-only")
	}
	p.check(unix.Mount("", p.state(), "", unix.MS_REMOUNT, ""))
	p.perfbot("run")
	p.expect("regression open A")
}

func TestDamagedDatabaseIsNamedAndPostsNothingFalse(t *testing.T) {
	slow(t)
	p := parallelProject(t).withGitHub()
	p.night()
	p.night("A=150")
	whole, err := os.ReadFile(p.state("perfbot.db"))
	p.check(err)
	number := func(query string) int {
		n, err := strconv.Atoi(p.query(query)[0])
		p.check(err)
		return n
	}
	pageSize := number(`PRAGMA page_size`)
	overwritten := func(at, length int) []byte {
		damaged := bytes.Clone(whole)
		copy(damaged[at:], bytes.Repeat([]byte{0x5a}, length))
		return damaged
	}
	damages := map[string][]byte{"header": overwritten(0, 100), "cut short": whole[:len(whole)/2], "emptied": nil, "a line break": []byte("\n")}
	for _, table := range []string{"runs", "series", "points", "findings", "posts"} {
		damages[table] = overwritten((number(`SELECT rootpage FROM sqlite_schema WHERE name = '`+table+`'`)-1)*pageSize, pageSize)
	}

	issue := p.issues()[0]
	for name, damaged := range damages {
		t.Log(name)
		p.check(os.WriteFile(p.state("perfbot.db"), damaged, 0o600))
		checks, failure := p.finish(1, p.command("doctor"))
		p.contains(checks+failure, "damaged")
		p.contains(p.fails(1, "run"), "damaged", "restore a backup")
		p.equal(fmt.Sprint(p.issues()[0]), fmt.Sprint(issue))
		for _, other := range p.issues()[1:] {
			p.contains(other.Body, "database is damaged")
		}
		p.check(os.RemoveAll(p.state("perfbot.db-wal")))
	}
	p.check(os.Remove(p.state("perfbot.db")))
	p.contains(p.fails(1, "run"), "was removed", "restore a backup")
	p.check(os.WriteFile(p.state("perfbot.db"), whole, 0o600))
	p.night("A=100")
	p.expect("regression fixed A")
	p.equal(p.issues()[0].State, "closed")
}

// A power cut leaves files that were never synced empty.
func TestEmptiedMirrorAndBuildsAreMadeAgain(t *testing.T) {
	for _, folder := range []string{"mirrors", "builds", "builds/*/build"} {
		t.Run(folder, func(t *testing.T) {
			p := parallelProject(t)
			p.night()
			p.check(filepath.WalkDir(must(filepath.Glob(p.state(folder)))[0], func(path string, entry fs.DirEntry, err error) error {
				if err == nil && entry.Type().IsRegular() {
					p.check(os.Remove(path))
					err = os.WriteFile(path, nil, 0o600)
				}
				return err
			}))
			culprit := p.night("A=150")
			p.equal(p.expect("regression open A")[0].Commits, []string{culprit})
		})
	}
}

func TestInstancesOnOneFolderTakeTurns(t *testing.T) {
	p := parallelProject(t).withGitHub()
	together := func() {
		commands := []*exec.Cmd{p.command("run"), p.bare("run"), p.bare("run")}
		var all sync.WaitGroup
		for _, command := range commands {
			all.Go(func() {
				if output, err := command.CombinedOutput(); err != nil {
					t.Errorf("%v\n%s", err, output)
				}
			})
		}
		all.Wait()
	}
	together()
	p.commit("A=150")
	together()
	p.expect("regression open A")
	p.equal(len(p.github.Issues()), 2)
	p.equal(len(p.export()["A"].Values), 6)
	p.equal(p.query(`SELECT a.id FROM runs a JOIN runs b ON b.id = a.id + 1 AND b.started_at < a.finished_at`), []string{})
}
