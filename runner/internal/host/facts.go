package host

import (
	"bufio"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/perfbot/perfbot/internal/bench"
)

// Facts names the CPU and the kernel.
func Facts() bench.Facts {
	var name unix.Utsname
	_ = unix.Uname(&name)
	return bench.Facts{
		bench.FactCPU:    cpuModel(unix.ByteSliceToString(name.Machine[:])),
		bench.FactKernel: unix.ByteSliceToString(name.Release[:]),
	}
}

func cpuModel(architecture string) string {
	info, err := os.Open("/proc/cpuinfo")
	if err != nil {
		return architecture
	}
	defer info.Close()
	for lines := bufio.NewScanner(info); lines.Scan(); {
		key, value, _ := strings.Cut(lines.Text(), ":")
		switch value = strings.Join(strings.Fields(value), " "); strings.TrimSpace(key) {
		case "model name":
			return value
		case "CPU part": // Arm gives a number, not a name
			return architecture + " " + value
		}
	}
	return architecture
}

// DiskFull reports whether the file system that holds dir has next to no room.
func DiskFull(dir string) bool {
	var fs unix.Statfs_t
	return unix.Statfs(dir, &fs) == nil && fs.Blocks > 0 && fs.Bavail*uint64(fs.Bsize) < 1<<20
}
