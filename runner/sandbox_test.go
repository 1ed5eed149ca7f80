package runner

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func needSandbox(t *testing.T) {
	if err := checkSandbox(t.Context()); err != nil {
		t.Skip(err)
	}
}

func TestSandboxShowsOnlyItsOwnBuild(t *testing.T) {
	needSandbox(t)
	need(t, "bash")
	p := newProject(t)
	// A toolchain on PATH is shown, so a secret inside it must be covered.
	tools := t.TempDir()
	for _, file := range []string{"pyvenv.cfg", "bin/tool", "token", "keys/app.pem"} {
		write(t, filepath.Join(tools, file), "#!/bin/sh\n")
	}
	write(t, p.notes+"/private", "text")
	t.Setenv("PATH", tools+"/bin:"+os.Getenv("PATH"))
	t.Setenv("UNLISTED", "text")
	data := filepath.Join(tools, "data")
	write(t, data+"/perfbot.db", "text")
	p.runner = New(Options{Dir: data, Secrets: []string{tools + "/token", tools + "/keys", tools + "/keys/app.pem", "/absent"}})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	connect := fmt.Sprintf("bash -c ': > /dev/tcp/127.0.0.1/%d'", listener.Addr().(*net.TCPAddr).Port)
	confined := fmt.Sprintf(`set -ex; tool; git rev-parse HEAD; test -z "$UNLISTED"; touch $HOME/ok
		for f in $NOTES/private %[1]s/token %[1]s/keys/app.pem %[2]s/perfbot.db %[2]s/mirrors %[3]s; do test ! -s $f; done
		test $(ls -d %[2]s/builds/*/build/checkout | wc -l) = 1; if touch %[1]s/new; then exit 1; fi; `, tools, data, p.dir)
	confined += "if " + connect + "; then exit 1; fi; "
	p.suite.Build = confined
	p.suite.Run = confined + "cat results > out"
	p.suite.Results = "out"
	base, head := p.commit("results", oneResult), p.commit()

	equal(t, p.measure(Job{Base: base, Head: head, Sandbox: true, Only: []string{"BenchmarkA"}}).Pairs, 1)
	left, _ := os.ReadDir(data + "/builds")
	equal(t, len(left), 1) // the lock
	_, err = p.try(Job{})
	_ = failsWith[*BuildError](t, err, "status 1") // so the checks can fail
}

func TestSandboxTakesTurns(t *testing.T) {
	needSandbox(t)
	p := newProject(t)
	tools := t.TempDir()
	write(t, tools+"/pyvenv.cfg", "")
	check(t, exec.Command("cp", os.Args[0], tools+"/player").Run())
	t.Setenv("PATH", tools+"/bin:"+os.Getenv("PATH"))
	p.suite.Run = tools + "/player play a::1:5"
	head := p.commit()
	equal(t, samplesOf(t, p.measure(Job{Base: head, Sandbox: true}), "a", "ns").Pairs[0].InTurns, true)
}

func TestSandboxedResultsCannotLinkOutside(t *testing.T) {
	needSandbox(t)
	p := newProject(t)
	p.commit()
	write(t, p.notes+"/results", oneResult)
	p.suite.Build, p.suite.Run, p.suite.Results = "ln -s $NOTES out", "true", "out/results"
	_, err := p.try(Job{Sandbox: true})
	_ = failsWith[*SideError](t, err, "wrote no file")
	equal(t, len(p.note("results")), 4)
}

func TestSandboxRefusesNewSubmodules(t *testing.T) {
	needSandbox(t)
	p, sub := newProject(t), newProject(t)
	sub.commit("results", oneResult)
	p.git("submodule", "add", "-q", sub.dir, "sub")
	base := p.commit()
	p.git("switch", "-qc", "stranger")
	p.git("submodule", "add", "-q", sub.dir, "other")
	head := p.commit()
	p.suite.Branch, p.suite.Submodules, p.suite.Run = "main", true, "cat sub/results"
	p.measure(Job{Head: base, Sandbox: true})
	_, err := p.try(Job{Base: base, Head: head, Sandbox: true})
	_ = failsWith[*BuildError](t, err, ".gitmodules")
}

func TestNoSandboxNoRun(t *testing.T) {
	p := newProject(t)
	p.commit("results", oneResult)
	p.suite.Build = noteBuild
	write(t, p.notes+"/bin/bwrap", "#!/bin/sh\necho no namespaces; exit 1")
	t.Setenv("PATH", p.notes+"/bin:"+os.Getenv("PATH"))
	_, err := p.try(Job{Sandbox: true})
	_ = failsWith[*InfraError](t, err, "no namespaces")
	equal(t, strings.Join(p.note("builds"), ""), "")
}
