package runner

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/internal/isolation"
	"github.com/perfbot/perfbot/runner/internal/proc"
)

// newIsolatedProject has its data directory and a token file in a home of its own, as under the systemd unit.
func newIsolatedProject(t *testing.T) (p *project, home, data string) {
	p, home = newProject(t), t.TempDir()
	data = home + "/.local/state/perfbot"
	t.Setenv("HOME", home)
	t.Setenv("GOPATH", home+"/go")
	for _, file := range []string{home + "/token", data + "/perfbot.db", data + "/perfbot.db-wal", data + "/logs/1.log",
		data + "/mirrors/other.git/HEAD", data + "/builds/other/source", home + "/backup-2027-01-31.db", home + "/.cache/old"} {
		write(t, file, "content\n")
	}
	p.runner = New(Options{Dir: data, Secrets: []string{home + "/token", home + "/absent", os.DevNull}})
	return p, home, data
}

func getIsolationDiagnosis(p *project) bench.Diagnosis {
	all := p.runner.Check(p.Context(), p.suite)
	return all[slices.IndexFunc(all, func(d bench.Diagnosis) bool { return d.Name == "isolation" })]
}

// TestCommandsCannotReadPrivateFiles also runs under each restriction of TestIsolationOnRestrictedHosts.
func TestCommandsCannotReadPrivateFiles(t *testing.T) {
	p, home, data := newIsolatedProject(t)
	base, head := p.commit("results", oneResult), p.commit()
	diagnosis := getIsolationDiagnosis(p)
	if expected := os.Getenv("EXPECTED_ISOLATION"); !strings.Contains(diagnosis.Detail, expected) {
		t.Fatalf("got %+v, expected %q", diagnosis, expected)
	}
	script := fmt.Sprintf(`set -ex
		for f in %[1]s/token %[1]s/backup-* %[2]s/perfbot.db* %[2]s/logs/1.log %[2]s/mirrors/other.git/HEAD %[2]s/builds/other/source; do
			for root in "" /proc/$PPID/root; do if grep -qs content $root$f; then exit 7; fi; done
		done
		git log; git -c user.name=a -c user.email=a@example.com commit --allow-empty -m "Use git"
		grep content ~/.cache/old; mkdir -p ~/.new ~/.local/share $GOPATH/pkg; date > ~/.new/file; cat ~/.new/file; ls ~/.local/share
		temporary=$(mktemp); date > $temporary; cat $temporary; rm $temporary
		# Google Benchmark executes itself until this setting survives an execve.
		test $(setarch -R cat /proc/self/personality) = 00040000
		mkdir -p a b; touch a/file; ln -f a/file b/file; cat /dev/null /proc/self/stat; test -x %[3]s; `, home, data, proc.Quote(getExecutable(t)))
	p.suite.Build, p.suite.Run = script, script+"cat results"

	if !diagnosis.OK {
		_, err := p.try(Job{})
		_ = failsWith[*InfraError](t, err, "trusted = true")
		check(t, os.Remove(home+"/token"))
		p.suite.Build, p.suite.Run = "true", "cat results"
		p.measure(Job{})
		return
	}
	equal(t, p.measure(Job{Base: base, Head: head}).Pairs, 1)

	write(t, home+"/token", oneResult)
	p.suite.Build, p.suite.Run, p.suite.Results = "", "ln -sf "+home+"/token out", "out"
	_, err := p.try(Job{})
	_ = failsWith[*SideError](t, err, "wrote no file")
}

func getExecutable(t *testing.T) string {
	path, err := os.Executable()
	check(t, err)
	return path
}

func TestTrustedSuiteIsNotIsolated(t *testing.T) {
	p, home, _ := newIsolatedProject(t)
	p.commit("results", oneResult)
	p.suite.Build, p.suite.Trusted = "grep content "+home+"/token", true
	p.measure(Job{})
	equal(t, getIsolationDiagnosis(p).Detail, "none, since the suite has `trusted = true`")
}

func TestIsolationOnRestrictedHosts(t *testing.T) {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 || version < 2 || os.Geteuid() != 0 || !isolation.CanMount() {
		t.Skip("this needs root, mount namespaces and Landlock 2")
	}
	for _, uid := range []uint32{0, 65534} {
		for expected, deniedCalls := range map[string][]uint32{
			"a mount namespace hides": nil,
			"Landlock hides":          {unix.SYS_UNSHARE}, // as in a container
			"cannot hide the secret":  {unix.SYS_UNSHARE, unix.SYS_LANDLOCK_CREATE_RULESET},
		} {
			t.Run(fmt.Sprint(uid, " ", expected), func(t *testing.T) {
				t.Parallel()
				rerunTests(t, "^(TestCommandsCannotReadPrivateFiles|TestTrustedSuiteIsNotIsolated|TestCancelledRunKeepsItsLog)$", uid, deniedCalls, "EXPECTED_ISOLATION="+expected)
			})
		}
	}
}

// rerunTests runs the tests that match pattern as uid, with deniedCalls failing with EPERM.
func rerunTests(t *testing.T, pattern string, uid uint32, deniedCalls []uint32, env ...string) {
	directory, err := os.MkdirTemp("/tmp", "perfbot-test-")
	check(t, err)
	defer os.RemoveAll(directory)
	binary := filepath.Join(directory, "test")
	check(t, exec.Command("install", getExecutable(t), binary).Run())
	check(t, os.Chown(directory, int(uid), int(uid)))
	cmd := exec.Command(binary, "-test.run", pattern)
	cmd.Dir, cmd.Env = directory, append(env, "PATH=/usr/bin:/bin", "HOME="+directory, "TMPDIR="+directory)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uid, Gid: uid}}
	filter := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}} // the call's number
	for _, call := range deniedCalls {
		filter = append(filter, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: call, Jf: 1}, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)})
	}
	filter = append(filter, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW})
	runtime.LockOSThread() // never unlocked: the filter ends with this test's thread
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		t.Skip("cannot install a seccomp filter: ", errno)
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
