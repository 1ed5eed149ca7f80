package terminal

import (
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// logEvery keeps a log file readable while a long run shows signs of life.
const logEvery = 15 * time.Second

// Progress shows what a run is doing: as a bar on a terminal, and otherwise as a
// log line when the log has been silent for a while. The log must be written
// through it, which also keeps the bar from tearing.
type Progress struct {
	out *os.File

	mu     sync.Mutex
	bar    *progressbar.ProgressBar
	logged time.Time
}

// NewProgress returns a Progress that writes to out.
func NewProgress(out *os.File) *Progress { return &Progress{out: out, logged: time.Now()} }

// Show is a nightly.Engine's Progress.
func (p *Progress) Show(doing string, done, total int) {
	p.mu.Lock()
	if !term.IsTerminal(int(p.out.Fd())) {
		due := time.Since(p.logged) > logEvery
		p.mu.Unlock()
		if due && total > 0 {
			slog.Info(doing, "done", done, "of", total)
		} else if due {
			slog.Info(doing)
		}
		return
	}
	defer p.mu.Unlock()
	p.clear()
	p.bar = progressbar.NewOptions(max(total, 1), progressbar.OptionSetWriter(p.out), progressbar.OptionSetWidth(20),
		progressbar.OptionSetDescription(doing), progressbar.OptionShowCount(), progressbar.OptionSetPredictTime(false),
		progressbar.OptionSetElapsedTime(false), progressbar.OptionClearOnFinish())
	_ = p.bar.Set(done) // a bar that cannot be drawn is no failure of the run
}

// Write clears the bar and writes text in its place.
func (p *Progress) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clear()
	p.logged = time.Now()
	return p.out.Write(text)
}

func (p *Progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}
