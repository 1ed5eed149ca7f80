package runner

import (
	"fmt"
	"io"
	"strings"
	"sync"
)

// maxRunLogBytes keeps a long bisection of a verbose build from filling the disk.
const maxRunLogBytes = 1 << 30

// runLog joins the output of concurrent jobs. It is safe for concurrent use.
type runLog struct {
	mu sync.Mutex
	// output may be nil.
	output       io.Writer
	header       string
	writtenBytes int
}

// writeChunk writes a header line and the text after it. The header is omitted
// while it repeats.
func (l *runLog) writeChunk(chunk string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.output == nil || l.writtenBytes > maxRunLogBytes {
		return
	}
	header, text, _ := strings.Cut(chunk, "\n")
	if header == l.header {
		chunk = text
	}
	count, _ := io.WriteString(l.output, strings.TrimSuffix(chunk, "\n")+"\n") // a full disk fails the run elsewhere
	if l.header, l.writtenBytes = header, l.writtenBytes+count; l.writtenBytes > maxRunLogBytes {
		fmt.Fprintf(l.output, "[the log exceeds %d MB; further output is dropped]\n", maxRunLogBytes>>20)
	}
}
