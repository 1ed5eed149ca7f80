package main

import (
	"compress/gzip"
	"database/sql"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// writeConfig replaces the generated config with one whose suite ends in suiteKeys.
func (p *project) writeConfig(suiteKeys string) {
	config := "data_dir = 'state'\n"
	if p.github != nil {
		config += fmt.Sprintf("github = { repo = 'acme/binding', api_url = %q }\n", p.github.URL)
	}
	p.write("perfbot.toml", config+"[[suite]]\nname = 's'\nrepo = 'repo'\n"+suiteKeys)
}

func (p *project) assertOmits(source, text string, secrets ...string) {
	p.Helper()
	for _, secret := range secrets {
		if strings.Contains(text, secret) {
			p.Errorf("%s contains %q", source, secret)
		}
	}
}

func TestEnvSecretsReachCommandsAndNoOutput(t *testing.T) {
	secrets := []string{"literal-7Qx9", "variable-8Rz1", "file-$HOME-2Lm4"}
	const env = `
env = { DATA_TOKEN = "literal-7Qx9", B.variable = "SERIAL", C.file = "license" }`
	const printSecrets = `test -z "$SERIAL" && echo "lengths ${#DATA_TOKEN} ${#B} ${#C}: $DATA_TOKEN $B $C" >&2; `
	for name, c := range map[string]struct {
		keys   string
		status int
	}{
		"failed build":   {"run = 'true'\nbuild = '" + printSecrets + "exit 1'", 1},
		"benchmark name": {"run = '" + printSecrets + `echo "BenchmarkA/$B 1 5 ns/op"'`, 0},
	} {
		t.Run(name, func(t *testing.T) {
			p := parallelProject(t).withGitHub()
			p.env = append(p.env, "SERIAL="+secrets[1])
			p.write("license", secrets[2]+"\n")
			p.writeConfig(c.keys + env)
			stdout, stderr := p.finish(c.status, p.bare("run"))
			p.assertOmits("the terminal", stdout+stderr, secrets...)
			p.assertOmits("GitHub", fmt.Sprint(p.github.Issues()), secrets...)
			p.assertOmits("the database", p.dumpDatabase(), secrets...)
			log, err := os.ReadFile(p.state("logs/1.log"))
			p.check(err)
			p.contains(string(log), "lengths 12 13 15: [redacted] [redacted] [redacted]")
		})
	}
}

func TestRunRedactsAPIToken(t *testing.T) {
	const token = "api-4Tn6"
	for _, hasGitHub := range []bool{true, false} {
		p := newProject(t)
		if hasGitHub {
			p.withGitHub()
		}
		p.write("state/trigger-token", token+"\n")
		p.writeConfig("run = 'echo failed with " + token + "; exit 1'")
		stdout, stderr := p.finish(1, p.bare("run"))
		posted := stdout // without GitHub, each Markdown file is printed
		if hasGitHub {
			posted = fmt.Sprint(p.github.Issues())
		}
		p.contains(posted, "failed with [redacted]")
		p.assertOmits("the output", posted+stdout+stderr, token)
	}
}

func TestServerRedactsStoredRows(t *testing.T) {
	const secret = "late+<9Wk3>"
	p := parallelProject(t)
	p.night()
	p.night("Z"+secret+"=100", "A=150")
	p.env = append(p.env, "UPLOAD_TOKEN="+secret)
	s := p.serve(yearly)
	for _, path := range []string{"/series", "/api/series", "/findings/1", "/api/findings/1", "/runs/2", "/api/runs/2", "/feed.atom"} {
		response, err := http.Get(s.url + path)
		p.check(err)
		body, err := io.ReadAll(response.Body)
		response.Body.Close()
		p.check(err)
		p.contains(string(body), "[redacted]")
		p.assertOmits(path, string(body), "9Wk3")
	}
}

func TestServeReportsReadinessAndCrashesBySignal(t *testing.T) {
	p := parallelProject(t)
	address := &net.UnixAddr{Net: "unixgram", Name: fmt.Sprintf("@perfbot-test-%d", os.Getpid())}
	socket, err := net.ListenUnixgram(address.Net, address)
	p.check(err)
	defer socket.Close()
	p.env = append(p.env, "NOTIFY_SOCKET="+address.Name)
	s := p.serve(yearly)
	p.check(socket.SetReadDeadline(time.Now().Add(2 * time.Minute)))
	message := make([]byte, 64)
	length, err := socket.Read(message)
	p.check(err)
	p.equal(string(message[:length]), "READY=1")

	// The unit restarts on any signal, but not on status 2.
	s.stop(syscall.SIGSEGV)
	p.equal(s.process.ProcessState.Sys().(syscall.WaitStatus).Signal(), syscall.SIGABRT)
}

// dumpDatabase returns every value of every table, with gzip blobs decompressed.
func (p *project) dumpDatabase() string {
	database, err := sql.Open("sqlite3", filepath.Join(p.dir, "state", "perfbot.db"))
	p.check(err)
	defer database.Close()
	var dump strings.Builder
	for _, column := range p.queryStrings(database, `SELECT format('"%w" FROM "%w"', c.name, t.name) FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table'`) {
		for _, value := range p.queryStrings(database, "SELECT "+column) {
			dump.WriteString(value)
			if reader, err := gzip.NewReader(strings.NewReader(value)); err == nil {
				_, err = io.Copy(&dump, reader)
				p.check(err)
			}
		}
	}
	return dump.String()
}

func (p *project) queryStrings(database *sql.DB, query string) (values []string) {
	rows, err := database.QueryContext(p.Context(), query)
	p.check(err)
	defer rows.Close()
	for rows.Next() {
		var value sql.NullString
		p.check(rows.Scan(&value))
		values = append(values, value.String)
	}
	p.check(rows.Err())
	return values
}
