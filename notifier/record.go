package notifier

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/perfbot/perfbot/internal/finding"
)

// record is a post of the ledger with its Told decoded.
type record struct {
	finding.Post
	told
}

// told is what an issue, comment or file was last told.
type told struct {
	Suite string `json:"suite,omitempty"`
	// Intent is when a create was last tried whose outcome is not known.
	Intent time.Time `json:"intent,omitzero"`
	// Text is a digest of the text last sent.
	Text string `json:"text,omitempty"`
	// Done means that nothing more is sent: the issue was deleted or moved out
	// of reach, or the comment was posted or cannot be.
	Done bool `json:"done,omitempty"`

	// Night is the run whose cap on new issues this one counts against.
	Night int64 `json:"night,omitempty"`
	// Events is how many of the finding's events have been told.
	Events int `json:"events,omitempty"`
	// Turn is the draft's turn for which the state was last settled.
	Turn int `json:"turn,omitempty"`
	// Closed and ClosedAt are the last state that perfbot set or Poll dealt with.
	Closed   bool      `json:"closed,omitempty"`
	ClosedAt time.Time `json:"closed_at,omitzero"`
	// Setting is a change of state that was tried, with no known outcome.
	Setting *stateChange `json:"setting,omitempty"`
	// Unseen asks Poll to read the issue, which a person has closed.
	Unseen bool `json:"unseen,omitempty"`
	// Answered is the last accept or close that Poll took up.
	Answered *answered `json:"answered,omitempty"`
	Origin   origin    `json:"origin,omitzero"`

	Comment int64 `json:"comment,omitempty"`
	// Status is the last commit status that a pull request got.
	Status commitStatus `json:"status,omitzero"`
}

type stateChange struct {
	Closed bool `json:"closed"`
	Turn   int  `json:"turn"`
	// TimesClosed is from before the attempt, or -1 if GitHub did not say.
	TimesClosed int `json:"times_closed"`
}

type answered struct {
	ID string `json:"id"`
	By string `json:"by"`
}

// origin is the answer to which pull request brought in a commit.
type origin struct {
	SHA    string `json:"sha"`
	Pull   int    `json:"pull,omitempty"`
	Author string `json:"author,omitempty"`
}

type commitStatus struct {
	SHA         string `json:"sha"`
	State       string `json:"state"`
	Description string `json:"description"`
}

// posted reports whether the issue or file exists, or once did.
func (r *record) posted() bool { return r.Number != 0 || r.Text != "" }

// mayExist also counts a create whose outcome is not known.
func (r *record) mayExist() bool { return r.posted() || !r.Intent.IsZero() }

// records are one destination's posts, by key.
type records map[string]*record

// of returns the record with the key, which is blank if it is new.
func (all records) of(key string) *record {
	if all[key] == nil {
		all[key] = &record{Key: key}
	}
	return all[key]
}

// destination names the ledger's part for this repository or folder.
func (n *Notifier) destination() string {
	switch {
	case n.github == nil:
		return n.options.Dir
	case n.github.Loopback():
		return strings.ToLower(n.options.Repo)
	}
	return n.github.WebHost() + "/" + strings.ToLower(n.options.Repo)
}

func (n *Notifier) load(ctx context.Context) (records, error) {
	posts, err := n.ledger.Posts(ctx, n.destination())
	if err != nil {
		return nil, fmt.Errorf("reading what was posted: %w", err)
	}
	all := records{}
	for _, post := range posts {
		all[post.Key] = &record{Post: post}
		if err := json.Unmarshal(post.Told, &all[post.Key].told); err != nil {
			return nil, fmt.Errorf("reading the record of %s: %w", post.Key, err)
		}
	}
	return all, nil
}

// save goes through even when the caller has given up, so that a write which
// has reached GitHub is not forgotten.
func (n *Notifier) save(ctx context.Context, r *record) (err error) {
	r.Destination = n.destination()
	if r.Told, err = json.Marshal(r.told); err != nil {
		return err
	}
	return n.ledger.SavePost(context.WithoutCancel(ctx), r.Post)
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:10])
}
