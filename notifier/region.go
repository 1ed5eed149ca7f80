package notifier

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/perfbot/perfbot/notifier/internal/render"
)

// marker is the hidden line by which a post is recognised.
type marker string

const (
	markerStart = "<!-- perfbot "
	// maxBody is GitHub's limit in characters, here taken as bytes.
	maxBody = 65_536
)

func (x *exchange) marker(key string) marker {
	return marker(markerStart + digest(x.salt, key) + " -->")
}

// in reports whether the body carries the marker.
func (m marker) in(body string) bool { return strings.Contains(body, string(m)) }

// sign ends a comment with the marker.
func (m marker) sign(text string) string { return text + "\n\n" + string(m) }

// wrap makes the part of an issue's body that is perfbot's. Its last line seals
// the title and text, so that the issue itself shows what a person has edited.
func (m marker) wrap(page render.Page) string {
	return fmt.Sprintf("%s\n%s\n\n<!-- end of perfbot's text %s %s -->", m, page.Body, digest(page.Title), digest(page.Body))
}

var sealedText = regexp.MustCompile(`(?s)^\n(.*)\n\n<!-- end of perfbot's text (\w+) (\w+) -->`)

// revise puts a new page into an issue. It keeps a title that a person chose
// and whatever they wrote around perfbot's part. If they changed that part
// itself, it reports false.
func (m marker) revise(old, page render.Page) (render.Page, bool) {
	// GitHub's editor saves with CRLF.
	before, rest, _ := strings.Cut(strings.ReplaceAll(old.Body, "\r\n", "\n"), string(m))
	part := sealedText.FindStringSubmatch(rest)
	if part == nil || digest(part[1]) != part[3] {
		return old, false
	}
	revised := render.Page{Title: page.Title, Body: before + m.wrap(page) + rest[len(part[0]):]}
	if digest(old.Title) != part[2] {
		revised.Title = old.Title
	}
	return revised, true
}

var anyMarker = regexp.MustCompile(`<!-- (end of )?perfbot[^>]*-->`)

// restart puts a new page above an edited one, which is kept but folded. A
// status issue must not freeze at some old night's verdict.
func (m marker) restart(old, page render.Page) render.Page {
	kept := strings.TrimSpace(anyMarker.ReplaceAllString(old.Body, ""))
	return render.Page{Title: old.Title, Body: m.wrap(page) + "\n\n<details><summary>An earlier text, as someone edited it</summary>\n\n" + kept + "\n\n</details>"}
}
