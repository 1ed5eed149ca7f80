package host

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"strconv"
)

var (
	availableMemory = regexp.MustCompile(`MemAvailable:\s+(\d+) kB`)
	pageCache       = regexp.MustCompile(`(?m)^(?:in)?active_file (\d+)$`)
	unifiedCgroup   = regexp.MustCompile(`(?m)^0::(/.*)$`)
)

// GetAvailableMemory returns how many more bytes this process and its children
// may use, by the host's free memory and the limits of their cgroup (version 2).
// It is 0 if the kernel does not say.
func GetAvailableMemory() uint64 {
	kilobytes, _ := strconv.ParseUint(findInFile("/proc/meminfo", availableMemory), 10, 64)
	available := kilobytes << 10
	for group := findInFile("/proc/self/cgroup", unifiedCgroup); group != ""; group = path.Dir(group) {
		if limit, isLimited := readCgroupValue(group, "memory.max"); isLimited {
			charged, _ := readCgroupValue(group, "memory.current")
			statistics, _ := os.ReadFile(path.Join("/sys/fs/cgroup", group, "memory.stat"))
			available = min(available, limit-min(limit, subtractPageCache(charged, string(statistics))))
		}
		if group == "/" {
			break
		}
	}
	return available
}

// subtractPageCache removes the reclaimable bytes in statistics, the text of
// memory.stat, from a cgroup's charge. After builds they can fill its whole limit.
func subtractPageCache(charged uint64, statistics string) uint64 {
	for _, match := range pageCache.FindAllStringSubmatch(statistics, -1) {
		bytes, _ := strconv.ParseUint(match[1], 10, 64)
		charged -= min(charged, bytes)
	}
	return charged
}

// findInFile returns the first submatch of pattern in a file, or "".
func findInFile(file string, pattern *regexp.Regexp) string {
	text, _ := os.ReadFile(file)
	if match := pattern.FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return ""
}

func readCgroupValue(group, name string) (value uint64, isNumber bool) {
	text, _ := os.ReadFile(path.Join("/sys/fs/cgroup", group, name))
	_, err := fmt.Sscan(string(text), &value)
	return value, err == nil
}
