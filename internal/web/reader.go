package web

import (
	"net/http"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/store"
)

const withheld = "the reason needs the token"

// A reader is whoever asks. Children's output may hold local paths or anything
// else, so one without the token is told only that something failed.
type reader struct{ trusted bool }

func (s *server) reader(r *http.Request) reader { return reader{s.authorized(r)} }

func (r reader) screen(output *string) {
	if !r.trusted && *output != "" {
		*output = withheld
	}
}

func (r reader) screenRun(run *bench.Run) {
	if run.Error != store.Cancelled {
		r.screen(&run.Error)
	}
}

func (r reader) screenComparison(c *bench.Comparison) {
	if c != nil && (c.Verdict == bench.Failed || c.Verdict == bench.Skipped) {
		r.screen(&c.Reason)
	}
}

func (r reader) screenFinding(f *finding.Finding) {
	for i := range f.Changes {
		r.screenComparison(&f.Changes[i].Comparison)
		r.screenComparison(f.Changes[i].Now)
	}
	if f.Breakage != nil {
		r.screen(&f.Breakage.Log)
		for i := range f.Breakage.Failed {
			r.screen(&f.Breakage.Failed[i].Reason)
		}
	}
}
