package slurmtest

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// The cluster's two partitions, which share its node.
const (
	PartitionA = "a"
	PartitionB = "b"
)

// PrologMessage is the line that the cluster's TaskProlog prints on every task's standard output.
const PrologMessage = "Welcome to the test cluster"

const config = `ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=%[2]d
SlurmdPort=%[3]d
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=%[1]s/munge.sock
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation=%[1]s/state
SlurmdSpoolDir=%[1]s/spool
SlurmctldPidFile=%[1]s/slurmctld.pid
SlurmdPidFile=%[1]s/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
TaskProlog=%[1]s/prolog
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=100
MpiDefault=none
ReturnToService=2
SchedulerParameters=sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=1000
PartitionName=a Nodes=n1 Default=YES State=UP
PartitionName=b Nodes=n1 State=UP
`

// Cluster is a running Slurm.
type Cluster struct {
	t   testing.TB
	dir string
	// Conf is the path of its slurm.conf.
	Conf string
}

// Start runs a cluster until the test ends, and points $SLURM_CONF at it. It
// skips the test unless Slurm is installed and the user is root.
func Start(t testing.TB) *Cluster {
	t.Helper()
	for _, tool := range []string{"munged", "slurmctld", "slurmd", "srun"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skip(tool + " is not installed")
		}
	}
	if os.Getuid() != 0 {
		t.Skip("slurmd needs root")
	}
	dir, err := os.MkdirTemp("/tmp", "slurm") // short enough for its sockets
	c := &Cluster{t: t, dir: dir, Conf: filepath.Join(dir, "slurm.conf")}
	c.must(err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	key := make([]byte, 128)
	_, _ = rand.Read(key)
	c.must(os.WriteFile(dir+"/key", key, 0o600))
	c.must(os.Mkdir(dir+"/state", 0o700))
	c.must(os.Mkdir(dir+"/spool", 0o700))
	c.must(os.WriteFile(dir+"/prolog", []byte("#!/bin/sh\necho print "+PrologMessage+"\n"), 0o700))
	ports := c.freePorts()
	c.must(os.WriteFile(c.Conf, fmt.Appendf(nil, config, dir, ports[0], ports[1]), 0o600))
	t.Setenv("SLURM_CONF", c.Conf)

	c.daemon("munged", "-F", "--force", "--key-file", dir+"/key", "--socket", dir+"/munge.sock", "--pid-file", dir+"/munged.pid", "--seed-file", dir+"/seed")
	c.await("munged listens", func() bool {
		_, err := os.Stat(dir + "/munge.sock")
		return err == nil
	})
	c.daemon("slurmctld", "-D")
	c.daemon("slurmd", "-D", "-N", "n1")
	c.await("the node is idle", func() bool { return c.Run("sinfo", "-h", "-o", "%t") == "idle" })
	t.Cleanup(func() {
		c.Run("scancel", "--user=root")
		c.await("its jobs have ended", func() bool { return len(c.Jobs()) == 0 })
	})
	return c
}

// Run runs one of Slurm's commands on this cluster, and returns what it printed.
func (c *Cluster) Run(command string, args ...string) string {
	cmd := exec.Command(command, args...)
	cmd.Env = append(os.Environ(), "SLURM_CONF="+c.Conf)
	out, _ := cmd.CombinedOutput()
	return strings.TrimSpace(string(out))
}

// Jobs returns the IDs of the jobs that are pending, running or ending.
func (c *Cluster) Jobs() []string { return strings.Fields(c.Run("squeue", "-h", "-o", "%i")) }

func (c *Cluster) must(err error) {
	if err != nil {
		c.t.Fatal("start Slurm:", err)
	}
}

func (c *Cluster) freePorts() (ports [2]int) {
	for i := range ports {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		c.must(err)
		defer listener.Close()
		ports[i] = listener.Addr().(*net.TCPAddr).Port
	}
	return ports
}

func (c *Cluster) daemon(name string, args ...string) {
	log, err := os.OpenFile(c.dir+"/log", os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	c.must(err)
	defer log.Close()
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.dir, log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	c.must(cmd.Start())
	c.t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	})
}

func (c *Cluster) await(what string, holds func() bool) {
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			log, _ := os.ReadFile(c.dir + "/log")
			c.t.Fatalf("Slurm: gave up waiting until %s\n%s", what, log)
		}
	}
}
