package finding

import (
	"time"

	"github.com/perfbot/perfbot/internal/bench"
)

// Feed is all that the store holds to be true and worth showing. The notifier
// compares it with what GitHub was last told, and sends the difference.
type Feed struct {
	// Findings are those of every state, oldest first.
	Findings []Finding
	// Nights has the latest finished night of each suite.
	Nights []Outcome
	// Pulls has the latest run, finished or not, for each suite and pull
	// request of the last month.
	Pulls []Outcome
	Mutes []Mute
}

// Outcome is a run with its report, which is empty until the run has ended and
// may be if it failed.
type Outcome struct {
	Run    bench.Run
	Report bench.Report
}

// Mute keeps the benchmarks that match a bench.Glob out of new findings.
type Mute struct {
	Suite   string `json:"suite"`
	Pattern string `json:"pattern"`
	// Until is zero for good.
	Until time.Time `json:"until,omitzero"`
}

// Post is what one issue, comment or file was last told. It is saved with an
// intent before anything is created, so that a crash cannot double it.
type Post struct {
	// Destination is the repository or folder, so that each keeps its own record.
	Destination string
	// Key says what the post is about.
	Key string
	// Finding is the finding that an issue is about, or 0.
	Finding int64
	// Number and URL are the issue's, once it is known to exist.
	Number int
	URL    string
	// Told is the notifier's own JSON record of the intent and what was sent.
	Told []byte
}

// Verb is what a command asks for.
type Verb string

// VerbClose is not typed: it stands for closing an issue as done. Closing one
// as not planned is VerbAccept.
const (
	VerbAccept  Verb = "accept"
	VerbClose   Verb = "close"
	VerbRerun   Verb = "rerun"
	VerbBisect  Verb = "bisect"
	VerbMute    Verb = "mute"
	VerbCompare Verb = "compare"
)

// Command is a maintainer's instruction, already checked for write access.
type Command struct {
	// ID is the same whenever one comment or close is read, so that it is
	// obeyed once.
	ID   string
	Verb Verb
	By   string
	// Finding is 0 on a status issue or pull request. Suite is empty on a pull
	// request, which every suite that watches the repository then measures.
	Finding int64
	Suite   string
	// Reason goes with accept.
	Reason string
	// Benchmark and Duration go with mute; a zero duration is for good.
	Benchmark string
	Duration  time.Duration
	// Pull, the full SHA and BaseBranch go with compare.
	Pull       int
	SHA        string
	BaseBranch string
}
