package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"github.com/perfbot/perfbot/internal/bench"
)

// ApplyDefaults replaces each limit that is 0.
func ApplyDefaults(limits bench.SandboxLimits) bench.SandboxLimits {
	var host unix.Sysinfo_t
	_ = unix.Sysinfo(&host) // fails only for a bad pointer
	return bench.SandboxLimits{
		MemoryBytes:  cmp.Or(limits.MemoryBytes, int64(host.Totalram)*int64(host.Unit)/4*3),
		ProcessCount: cmp.Or(limits.ProcessCount, max(4096, 128*int64(runtime.NumCPU()))),
		DiskBytes:    cmp.Or(limits.DiskBytes, 32e9),
	}
}

// DescribeLimits returns limits as text.
func DescribeLimits(limits bench.SandboxLimits) string {
	return fmt.Sprintf("%s of memory, %d processes and threads, %s of disk", formatBytes(limits.MemoryBytes), limits.ProcessCount, formatBytes(limits.DiskBytes))
}

func formatBytes(count int64) string { return humanize.Bytes(uint64(count)) }

// getRlimitCommand returns a command prefix that bounds what can happen between
// two polls. It allows twice the limits, so that the poll reports the cause.
// Memory has no rlimit: CUDA reserves far more address space than it uses.
func getRlimitCommand(limits bench.SandboxLimits) []string {
	getOption := func(name string, resource int, limit int64) string {
		var current unix.Rlimit
		_ = unix.Getrlimit(resource, &current) // fails only for a bad pointer
		return fmt.Sprintf("--%s=%d", name, min(2*uint64(limit), current.Cur))
	}
	return []string{"/usr/bin/prlimit", getOption("nproc", unix.RLIMIT_NPROC, limits.ProcessCount), getOption("fsize", unix.RLIMIT_FSIZE, limits.DiskBytes), "--"}
}

// checkProcesses returns an error if the sandbox whose root directory is root
// exceeds its limit on memory or processes.
func checkProcesses(root string, limits bench.SandboxLimits) error {
	if !isOwnMount(root, "/proc") { // bubblewrap is still setting up, or has ended
		return nil
	}
	processes, _ := filepath.Glob(root + "/proc/[0-9]*")
	if threadCount := sumFields(processes, "status", "Threads"); threadCount > limits.ProcessCount {
		return fmt.Errorf("exceeded `sandbox_processes`, %d processes and threads", limits.ProcessCount)
	}
	var tmpfsBytes int64
	for _, path := range []string{"/", "/tmp", "/dev"} {
		if isOwnMount(root, path) {
			tmpfsBytes += getUsedBytes(root + path)
		}
	}
	available := (limits.MemoryBytes - tmpfsBytes) / 1024
	if sumFields(processes, "status", "VmRSS", "VmSwap") <= available {
		return nil
	}
	// RSS counts a shared page once for each process. PSS does not, but is slow to read and may be absent.
	if proportional := sumFields(processes, "smaps_rollup", "Pss", "SwapPss"); proportional > 0 && proportional <= available {
		return nil
	}
	if !isOwnMount(root, "/proc") {
		return nil
	}
	return fmt.Errorf("exceeded `sandbox_memory`, %s", formatBytes(limits.MemoryBytes))
}

// isOwnMount reports whether path below root is on another file system than the host's path.
func isOwnMount(root, path string) bool {
	var inside, outside unix.Stat_t
	return unix.Stat(root+path, &inside) == nil && unix.Stat(path, &outside) == nil && inside.Dev != outside.Dev
}

// sumFields adds up the lines "KEY: NUMBER" with any of keys, in file of each /proc directory in processes.
func sumFields(processes []string, file string, keys ...string) (sum int64) {
	for _, process := range processes {
		text, _ := os.ReadFile(filepath.Join(process, file))
		for _, key := range keys {
			_, rest, _ := strings.Cut(string(text), "\n"+key+":")
			line, _, _ := strings.Cut(rest, "\n")
			value, _ := strconv.ParseInt(strings.TrimSpace(strings.TrimSuffix(line, "kB")), 10, 64)
			sum += value
		}
	}
	return sum
}

// getUsedBytes returns the usage of the file system that holds path.
func getUsedBytes(path string) int64 {
	var stat unix.Statfs_t
	_ = unix.Statfs(path, &stat) // leaves zeros
	return int64(stat.Blocks-stat.Bfree) * stat.Bsize
}
