package testing

import (
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"sync"
	"syscall"
)

// progressDescriptor is a file that the adapter keeps across restarts of the
// binary. It has a line "+NAME" for each start of a benchmark, and "-NAME" for each end.
const progressDescriptor = 3

// openProgress returns that file, and the lines that earlier processes wrote.
var openProgress = sync.OnceValues(func() (*os.File, map[string]bool) {
	syscall.CloseOnExec(progressDescriptor)
	file := os.NewFile(progressDescriptor, "progress")
	text, err := io.ReadAll(io.NewSectionReader(file, 0, math.MaxInt64))
	if err != nil {
		exitWithError(err)
	}
	lines := map[string]bool{}
	for _, line := range strings.Split(string(text), "\n") {
		lines[line] = true
	}
	return file, lines
})

// wasFinishedEarlier reports whether an earlier process ran the benchmark, or crashed in it.
func wasFinishedEarlier(name string) bool {
	_, lines := openProgress()
	return lines["-"+name]
}

func recordProgress(line string) {
	file, _ := openProgress()
	if _, err := fmt.Fprintln(file, line); err != nil {
		exitWithError(err)
	}
}
