package proc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
)

// logEnd is how much a log keeps of each end.
const logEnd = 16 << 10

// Log keeps the head, the tail and the first error lines of what is written to it. It is safe for
// concurrent use.
type Log struct {
	mu         sync.Mutex
	head, tail []byte
	total      int64
	errors     errorScanner
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.total += int64(len(p))
	l.errors.scan(p)
	room := min(len(p), logEnd-len(l.head))
	l.head = append(l.head, p[:room]...)
	l.tail = append(l.tail, p[max(room, len(p)-logEnd):]...)
	if len(l.tail) > 2*logEnd {
		l.tail = append(l.tail[:0], l.tail[len(l.tail)-logEnd:]...)
	}
	return len(p), nil
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	tail := l.tail[max(0, len(l.tail)-logEnd):]
	gap := ""
	if dropped := l.total - int64(len(l.head)+len(tail)); dropped > 0 {
		gap = fmt.Sprintf("\n[%d bytes left out]\n", dropped)
	}
	return strings.ToValidUTF8(string(l.head)+gap+string(tail), "\ufffd")
}

// MaxOutput is the most that perfbot reads of one process's results.
const MaxOutput = 256 << 20

// ErrTooMuchOutput reports output past [MaxOutput].
var ErrTooMuchOutput = errors.New("printed more than 256 MB; print less, or write the results to a file and name it in `results`")

// Capture keeps all that is written to it, up to [MaxOutput].
type Capture struct {
	// Chunks, since one growing slice would need twice the memory.
	chunks net.Buffers
	size   int
}

func (c *Capture) Write(p []byte) (int, error) {
	if c.size += len(p); c.size > MaxOutput {
		c.chunks = nil
		return 0, ErrTooMuchOutput
	}
	c.chunks = append(c.chunks, bytes.Clone(p))
	return len(p), nil
}

// Reader hands over what was written, once.
func (c *Capture) Reader() io.Reader { return &c.chunks }
