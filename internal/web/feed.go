package web

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/gorilla/feeds"

	"github.com/perfbot/perfbot/internal/bench"
)

const feedEntries = 100

// feed carries the confirmed findings that changed last. Its links are relative,
// so they hold behind any proxy.
func (s *server) feed(w http.ResponseWriter, r *http.Request) error {
	findings, err := s.findingRows(r.Context(), confirmed)
	if err != nil {
		return err
	}
	slices.SortStableFunc(findings, func(a, b findingRow) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
	feed := &feeds.AtomFeed{
		Xmlns: "http://www.w3.org/2005/Atom", Id: "urn:perfbot:findings", Title: "perfbot findings", Updated: s.Now().Format(time.RFC3339),
		Link: &feeds.AtomLink{Href: "/findings"}, Author: &feeds.AtomAuthor{Name: "perfbot"},
	}
	for _, f := range findings[:min(len(findings), feedEntries)] {
		feed.Entries = append(feed.Entries, feedEntry(f))
	}
	if len(feed.Entries) > 0 {
		feed.Updated = feed.Entries[0].Updated
	}
	text, err := feeds.ToXML(feed)
	if err == nil {
		write(w, http.StatusOK, "application/atom+xml; charset=utf-8", []byte(text))
	}
	return err
}

func feedEntry(f findingRow) *feeds.AtomEntry {
	entry := &feeds.AtomEntry{
		// The time keeps IDs apart between hosts, and after a fresh start.
		Id:        fmt.Sprintf("urn:perfbot:finding:%d:%d", f.ID, f.FoundAt.UnixMilli()),
		Title:     fmt.Sprintf("[%s] %s", f.Suite, f.Title),
		Published: f.FoundAt.Format(time.RFC3339),
		Updated:   f.UpdatedAt.Format(time.RFC3339),
		Links:     []feeds.AtomLink{{Href: fmt.Sprintf("/findings/%d", f.ID), Rel: "alternate"}},
		Summary:   &feeds.AtomSummary{Type: "text", Content: fmt.Sprintf("Kind: %s. State: %s.", f.Kind, f.State)},
	}
	if f.NullDriver {
		entry.Title += " on the " + bench.NullDriver
	}
	if f.Culprit != nil {
		entry.Summary.Content += fmt.Sprintf(" Commit: %s %s", bench.ShortSHA(f.Culprit.SHA), f.Culprit.Subject)
	} else if f.Good != "" && f.Bad != "" {
		entry.Summary.Content += fmt.Sprintf(" Commits: %s..%s", bench.ShortSHA(f.Good), bench.ShortSHA(f.Bad))
	}
	if f.IssueURL != "" {
		entry.Links = append(entry.Links, feeds.AtomLink{Href: f.IssueURL, Rel: "related"})
	}
	return entry
}
