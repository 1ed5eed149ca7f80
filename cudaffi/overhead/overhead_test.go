package overhead

import (
	"bufio"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfbot/perfbot/cudaffi"
	"github.com/perfbot/perfbot/cudaffi/internal/fakedriver"
	"github.com/perfbot/perfbot/runner/turns"
)

// The test binary doubles as the program, since a process has one driver.
func TestMain(m *testing.M) {
	if os.Getenv("OVERHEAD_AS_PROGRAM") != "" {
		os.Exit(Main(os.Args[1:]))
	}
	os.Exit(m.Run())
}

func program(library string, args ...string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], args...)
	cmd.Env = append(os.Environ(), "OVERHEAD_AS_PROGRAM=1")
	if library != "" {
		cmd.Env = append(cmd.Env, "LD_LIBRARY_PATH="+filepath.Dir(library))
	}
	return cmd
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func needNoDriver(t *testing.T) {
	if _, err := cudaffi.Open(); !errors.Is(err, cudaffi.ErrNoDriver) {
		t.Skip("needs a host with no NVIDIA driver")
	}
}

// playAll takes a counted turn of every case, as perfbot would.
func playAll(t *testing.T, library string) (turns.Hello, map[string]turns.Reply) {
	socket := filepath.Join(t.TempDir(), "s")
	listener, err := net.Listen("unix", socket)
	check(t, err)
	cmd := program(library)
	cmd.Env, cmd.Stderr = append(cmd.Env, turns.SocketVariable+"="+socket), os.Stderr
	check(t, cmd.Start())
	exited := make(chan error, 1)
	go func() {
		exited <- cmd.Wait()
		listener.Close()
	}()
	conn, err := listener.Accept()
	check(t, err)
	in, out := json.NewDecoder(bufio.NewReader(conn)), json.NewEncoder(conn)
	var hello turns.Hello
	check(t, in.Decode(&hello))
	replies := map[string]turns.Reply{}
	for _, c := range hello.Cases {
		var reply turns.Reply
		check(t, errors.Join(out.Encode(turns.Request{Case: c.Name, Calls: min(c.Calls, 20), Counts: true}), in.Decode(&reply)))
		replies[c.Name] = reply
	}
	check(t, errors.Join(conn.Close(), <-exited))
	return hello, replies
}

// checkCounts holds the binding to its promises.
func checkCounts(t *testing.T, replies map[string]turns.Reply) {
	for name, reply := range replies {
		// -short goes with the race detector, under which a sync.Pool drops items at random.
		if allocations := reply.Values["allocs/op"]; allocations != 0 && !testing.Short() && !strings.Contains(name, " and ") && name != "module get function" {
			t.Errorf("%s makes %v allocations", name, allocations)
		}
	}
	for name, want := range map[string][2]float64{
		"current device": {1, 0}, "current device from context": {0, 0}, "compute capability": {2, 0}, "compute capability from context": {0, 0},
		"pointer attribute": {1, 0}, "event record": {1, 0}, "tensor map encode": {1, 0}, "tensor map encode three operands": {3, 0},
		"launch with 0 arguments": {2, 0}, "launch with 4 arguments": {2, 0}, "launch with 16 arguments": {2, 0},
		"launch with 4 own arrays": {2, 0}, "launch with 4 foreign arrays": {2, 4}, "launch and sync": {4, 0},
		"batch of 100 launches with 16 arguments": {101, 0}, "graph replay of 100 launches": {2, 0},
	} {
		if replies[name].Skip != "" {
			continue
		}
		values := replies[name].Values
		if got := [2]float64{values["driver-calls/op"], values["descriptor-reads/op"]}; got != want || values["ns"] <= 0 || replies[name+twinSuffix].Values["ns"] <= 0 {
			t.Errorf("%s: got %+v and twin %+v, want driver calls and descriptor reads %v", name, replies[name], replies[name+twinSuffix], want)
		}
	}
}

func needsGPU(name string) bool {
	return strings.HasPrefix(name, "ETL") || strings.HasPrefix(name, "image") || strings.HasPrefix(name, "pair") || strings.HasPrefix(name, "simulation")
}

func TestNullDriver(t *testing.T) {
	needNoDriver(t)
	hello, replies := playAll(t, "")
	if hello.Facts["gpu"] != "null driver (no GPU)" {
		t.Errorf("facts: %v", hello.Facts)
	}
	for name, reply := range replies {
		if reply.Values == nil || needsGPU(name) || strings.Contains(name, "compile") {
			t.Errorf("%s: %+v", name, reply)
		}
	}
	checkCounts(t, replies)
}

// The fake refuses what a driver would, and runs none of the workloads' kernels.
func TestFakeDriverAcceptsEveryCallAndFailsEveryWorkload(t *testing.T) {
	hello, replies := playAll(t, fakedriver.Build(t))
	if hello.Facts["gpu"] != "Fake GPU 0" || hello.Facts["cuda"] != "13.2" || len(replies) < 100 {
		t.Errorf("%d cases, facts %v", len(replies), hello.Facts)
	}
	for name, reply := range replies {
		if needsGPU(name) != strings.HasPrefix(reply.Error, "wrong result") || !needsGPU(name) && reply.Error != "" {
			t.Errorf("%s: %+v", name, reply)
		}
	}
	checkCounts(t, replies)
}

func TestOldDriverAndDeviceSkipOnlyTensorMaps(t *testing.T) {
	_, replies := playAll(t, fakedriver.Build(t, fakedriver.CUDA120, fakedriver.NoTensorMaps))
	for name, reply := range replies {
		if strings.HasPrefix(name, "tensor map") != strings.Contains(reply.Skip, "no tensor maps") || !needsGPU(name) && reply.Error != "" {
			t.Errorf("%s: %+v", name, reply)
		}
	}
}

func TestGPU(t *testing.T) {
	if _, err := cudaffi.Open(); err != nil && !fakedriver.GPUOnly() {
		t.Skip("needs a GPU: ", err)
	}
	_, replies := playAll(t, "")
	for name, reply := range replies {
		if reply.Error != "" {
			t.Errorf("%s: %s", name, reply.Error)
		}
	}
	if replies["simulation step as a graph"].Values["steps/s"] <= 0 {
		t.Error("the workloads did not run")
	}
	checkCounts(t, replies)
}

func TestBrokenDriverIsNeverTheNullDriver(t *testing.T) {
	for option, want := range map[string]string{
		fakedriver.Mismatched: "SYSTEM_DRIVER_MISMATCH", fakedriver.NoDevices: "NO_DEVICE", fakedriver.Incomplete: "lacks cuGraphLaunch",
	} {
		cmd := program(fakedriver.Build(t, option))
		if output, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(output), want) {
			t.Errorf("exit status %d and %q, want 1 and %q", cmd.ProcessState.ExitCode(), output, want)
		}
	}
}

func TestProfileHoldsOnlyTheWantedCase(t *testing.T) {
	needNoDriver(t)
	only, path := filepath.Join(t.TempDir(), "only"), filepath.Join(t.TempDir(), "cpu.pprof")
	check(t, os.WriteFile(only, []byte("tensor map encode\ntensor map encode [C]\n"), 0o600))
	cmd := program("", "-profile", path)
	cmd.Env = append(cmd.Env, turns.OnlyVariable+"="+only)
	check(t, cmd.Run())
	file, err := os.Open(path)
	check(t, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	check(t, err)
	profile, err := io.ReadAll(unzipped)
	check(t, err)
	for function, want := range map[string]bool{"(*Context).EncodeTiled": true, "(*Stream).Launch": false, "twin_run": false} {
		if strings.Contains(string(profile), function) != want {
			t.Errorf("%s is in the profile: %v, want %v", function, !want, want)
		}
	}
}
