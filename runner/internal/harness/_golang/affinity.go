package testing

import (
	"os"
	"runtime"
	"strconv"
	"syscall"
)

var (
	processAffinity affinityMask
	// pinnedThread is 0 if no thread is pinned.
	pinnedThread int
	// threadCount is the runtime's number of threads at the latest setAffinity.
	threadCount int
)

func init() {
	_ = processAffinity.passTo(syscall.SYS_SCHED_GETAFFINITY, 0) // without it, unpinning does nothing
}

// setAffinity pins the present thread to cpu, unless that is nil, and unpins all
// others. It does not lock the goroutine to the thread, which would make every
// switch to another goroutine a switch of threads.
func setAffinity(cpu *int) {
	thread := syscall.Gettid()
	count, _ := runtime.ThreadCreateProfile(nil)
	if cpu != nil && thread == pinnedThread && count == threadCount {
		return
	}
	// A thread that the pinned one has started inherits its affinity.
	if pinnedThread != 0 && (count != threadCount || cpu == nil) {
		entries, _ := os.ReadDir("/proc/self/task")
		for _, entry := range entries {
			id, _ := strconv.Atoi(entry.Name())
			unpinThread(id)
		}
	} else if pinnedThread != 0 {
		unpinThread(pinnedThread)
	}
	pinnedThread, threadCount = 0, count
	if cpu != nil && pinThread(thread, *cpu) == nil {
		pinnedThread = thread
	}
}

func unpinThread(id int) {
	_ = processAffinity.passTo(syscall.SYS_SCHED_SETAFFINITY, id) // the thread may have ended
}
