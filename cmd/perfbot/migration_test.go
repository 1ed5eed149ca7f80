package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/perfbot/perfbot/internal/githubtest"
)

var format1Binary = flag.String("format1", "", "a perfbot that writes format 1, with which to record testdata/format1 again")

const format1Directory = "testdata/format1"

var format1Findings = []string{
	"regression fixed A", "regression accepted B", "regression open C", "regression open C", "regression open D", "regression open E", "regression suspected F",
}

// A format1Record is what users saw while the format 1 database was written.
type format1Record struct {
	Issues []githubtest.Issue
	// Outputs has the JSON of commands and API paths.
	Outputs map[string]string
}

func TestRecordFormat1Fixture(t *testing.T) {
	if *format1Binary == "" {
		t.Skip("records a fixture; set -format1")
	}
	p := newProject(t).withGitHub()
	p.executable = *format1Binary
	p.write("repo/bench.sh", "[ -e wild ] && NOISE=5"+benchScript)
	p.night("D=400", "E=500", "F=600")
	p.night("A=130", "B=200")
	p.night("A=100", "B=260")
	p.perfbot("accept", "2", "intended")
	p.night("C=360")
	p.night("C=540")
	p.night("D=480")
	p.commit("+wild")
	p.commit("E=750")
	p.write("repo/bench.sh", "[ -e wild ] && { NOISE=5; sleep 1; }"+benchScript)
	p.commit()
	p.suite = `budget = "6s"`
	p.night("-wild")
	p.suite = `budget = "1ms"`
	p.night("F=900")
	p.expect(format1Findings...)
	record, err := json.MarshalIndent(format1Record{Outputs: p.readDocumentedJSON(), Issues: p.github.Issues()}, "", " ")
	p.check(err)
	if _, err := os.Stat(p.state("perfbot.db-wal")); err == nil {
		t.Fatal("the database was not closed")
	}
	database, err := os.ReadFile(p.state("perfbot.db"))
	p.check(err)
	p.check(os.MkdirAll(format1Directory, 0o755))
	for name, content := range map[string][]byte{"perfbot.db.gz": database, "record.json.gz": record} {
		var compressed bytes.Buffer
		writer := gzip.NewWriter(&compressed)
		_, err := writer.Write(content)
		p.check(err)
		p.check(writer.Close())
		p.check(os.WriteFile(filepath.Join(format1Directory, name), compressed.Bytes(), 0o644))
	}
	bundle, err := filepath.Abs(format1Directory + "/repository.bundle")
	p.check(err)
	p.git("bundle", "create", "-q", bundle, "main")
}

// readDocumentedJSON also publishes, since the server does that when it starts.
func (p *project) readDocumentedJSON() map[string]string {
	outputs := map[string]string{"findings": p.perfbot("findings", "--json"), "export": p.perfbot("export")}
	server := p.serve(yearly)
	paths := []string{"/api/findings", "/api/series", "/api/runs"}
	for index := range format1Findings {
		paths = append(paths, fmt.Sprint("/api/findings/", index+1))
	}
	for _, path := range paths {
		response := server.get(path)
		body, err := io.ReadAll(response.Body)
		p.check(err)
		p.check(response.Body.Close())
		outputs[path] = string(body)
	}
	start := len(p.github.Requests())
	p.eventually("two polls, between which the server publishes", func() bool {
		return len(slices.DeleteFunc(p.github.Requests()[start:], func(r githubtest.Request) bool { return !strings.HasSuffix(r.Path, "/issues/comments") })) >= 2
	})
	server.stop(syscall.SIGTERM)
	return outputs
}

// restoreFormat1 returns a project with the recorded database, repository and issues.
func restoreFormat1(t *testing.T) (p *project, record format1Record) {
	p = parallelProject(t).withGitHub()
	readFile := func(name string) []byte {
		compressed, err := os.ReadFile(filepath.Join(format1Directory, name))
		p.check(err)
		reader, err := gzip.NewReader(bytes.NewReader(compressed))
		p.check(err)
		content, err := io.ReadAll(reader)
		p.check(err)
		return content
	}
	p.write("state/perfbot.db", string(readFile("perfbot.db.gz")))
	p.check(json.Unmarshal(readFile("record.json.gz"), &record))
	bundle, err := filepath.Abs(format1Directory + "/repository.bundle")
	p.check(err)
	p.git("fetch", "-q", bundle, "main")
	p.git("reset", "-q", "--hard", "FETCH_HEAD")
	p.costs = map[string]string{"A": "100", "B": "260", "C": "540", "D": "480", "E": "750", "F": "900"}
	for _, issue := range record.Issues {
		number := p.github.OpenIssue(issue.Author, issue.Title, issue.Body)
		p.github.EditIssue(number, func(restored *githubtest.Issue) {
			restored.Labels, restored.State, restored.StateReason = issue.Labels, issue.State, issue.StateReason
		})
		for _, comment := range issue.Comments {
			p.github.Comment(number, comment.Author, comment.Body)
		}
	}
	return p, record
}

func TestFormat1MigratesWholeAndPublishesNothingNew(t *testing.T) {
	p, record := restoreFormat1(t)
	for name, output := range p.readDocumentedJSON() {
		p.equal(name+output, name+record.Outputs[name])
	}
	p.contains(record.Outputs["/api/findings/6"], `"narrowing":true`)
	p.equal([][]string{p.query(`PRAGMA user_version`), p.query(`PRAGMA foreign_key_check`)}, [][]string{{"2"}, {}})
	p.equal(len(p.github.Issues()), len(record.Issues))
	for index, issue := range p.github.Issues() {
		p.equal([]any{issue.State, len(issue.Comments)}, []any{record.Issues[index].State, len(record.Issues[index].Comments)})
	}
	_, err := os.Stat(p.state("perfbot-format-1.db"))
	p.check(err)

	// Runs continue each finding. The first of the two in C is fixed, and F is confirmed.
	p.suite = `budget = "20s"`
	p.write("unrunnable-"+p.git("rev-parse", "HEAD~2"), "")
	p.write("unrunnable-"+p.git("rev-parse", "HEAD~3"), "")
	p.write("unrunnable-"+p.git("rev-parse", "HEAD~4"), "")
	p.night("C=450")
	p.expect("regression fixed A", "regression accepted B", "regression fixed C", "regression open C", "regression open D", "regression open E", "regression open F")
}

func TestKillDuringMigrationLosesNothing(t *testing.T) {
	p, record := restoreFormat1(t)
	original, err := os.ReadFile(p.state("perfbot.db"))
	p.check(err)
	// The copy that precedes the migration marks its start.
	for delay := time.Duration(0); delay < 100*time.Millisecond; delay += max(delay/2, 200*time.Microsecond) {
		p.check(os.RemoveAll(p.state()))
		p.write("state/perfbot.db", string(original))
		command := p.command("findings")
		p.check(command.Start())
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Microsecond) {
			if copies, _ := filepath.Glob(p.state("perfbot-format-1.db*")); len(copies) > 0 {
				break
			}
		}
		time.Sleep(delay)
		_ = command.Process.Kill()
		_ = command.Wait()
		p.equal([]string{p.perfbot("findings", "--json"), p.perfbot("export")}, []string{record.Outputs["findings"], record.Outputs["export"]})
	}
}
