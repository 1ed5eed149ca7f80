package render

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	zeroWidthSpace = "\u200b"

	maxName     = 160
	maxSentence = 600
	maxLogLine  = 500
	maxLogBytes = 10_000
)

var (
	backticks = regexp.MustCompile("`+")
	// GitHub finds references in rendered text, so escaping cannot stop them.
	referenceStart = regexp.MustCompile(`(?i)@|#\b|\bGH-\b|:/|\bwww\b`)
	markup         = regexp.MustCompile(`[\\*_\[\]<>&|~$#]|^[-+=]`)
	listNumber     = regexp.MustCompile(`^(\d+)([.)] )`)
	codeSpan       = regexp.MustCompile("`[^`]+`")
	shellSafe      = regexp.MustCompile(`^[\w./:-]+$`)
)

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// cut shortens text to a number of characters. It drops the middle, since long
// benchmark names differ at the end.
func cut(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	runes := []rune(text)
	tail := limit / 3
	return string(runes[:limit-tail-1]) + "…" + string(runes[len(runes)-tail:])
}

// longerRun returns more backticks than any run in the text.
func longerRun(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

// muteMentions holds even where a reply by e-mail has lost the formatting.
func muteMentions(text string) string { return strings.ReplaceAll(text, "@", "@"+zeroWidthSpace) }

func span(text string) string {
	if text == "" {
		return "–"
	}
	ticks := longerRun(text, 1)
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + muteMentions(text) + ticks
}

func fence(language, text string) string {
	ticks := longerRun(text, 3)
	return ticks + language + "\n" + text + "\n" + ticks
}

func escapePipes(text string) string { return strings.ReplaceAll(text, "|", `\|`) }

// code shows a user's text as it is, on one line.
func (r Renderer) code(text string) string { return span(cut(oneLine(r.Scrub.Text(text)), maxName)) }

// cell is code for a table, where a bare pipe would end the span.
func (r Renderer) cell(text string) string { return escapePipes(r.code(text)) }

// reason is a cell for text that may quote a program's output.
func (r Renderer) reason(text string) string {
	return escapePipes(span(cut(oneLine(r.Scrub.Log(text)), maxName)))
}

func defuse(text string) string {
	return referenceStart.ReplaceAllString(text, "${0}"+zeroWidthSpace)
}

// plain is a user's text for a title, which has no markup but backticks.
func (r Renderer) plain(text string) string {
	return defuse(strings.ReplaceAll(cut(oneLine(r.Scrub.Text(text)), 80), "`", "'"))
}

// prose is a sentence of perfbot's own that may quote a user. Its code spans
// are kept, and all other markup is shown as text.
func (r Renderer) prose(text string) string {
	text = cut(oneLine(r.Scrub.Log(text)), maxSentence)
	words := func(text string) string {
		return strings.ReplaceAll(markup.ReplaceAllString(defuse(text), `\$0`), "`", "'")
	}
	var out strings.Builder
	done := 0
	for _, at := range codeSpan.FindAllStringIndex(text, -1) {
		if at[0] == done && done > 0 {
			out.WriteByte(' ') // Touching spans would read as one longer fence.
		}
		out.WriteString(words(text[done:at[0]]) + muteMentions(text[at[0]:at[1]]))
		done = at[1]
	}
	return listNumber.ReplaceAllString(out.String()+words(text[done:]), `$1\$2`)
}

// log shows a program's output: whole if it fits maxLogBytes, as the runner's
// excerpt does, and else both ends. It is scrubbed before it is cut, so that no
// half of a secret is left unrecognised.
func (r Renderer) log(text string) string {
	lines := strings.Split(strings.TrimSpace(r.Scrub.Log(text)), "\n")
	for i, line := range lines {
		lines[i] = muteMentions(cut(line, maxLogLine))
	}
	// lines[headEnd:tailStart] is omitted; the two ends grow alternately.
	headEnd, tailStart := 0, len(lines)
	for byteCount := 0; headEnd < tailStart && byteCount < maxLogBytes; {
		if headEnd < len(lines)-tailStart {
			byteCount += len(lines[headEnd]) + 1
			headEnd++
		} else {
			tailStart--
			byteCount += len(lines[tailStart]) + 1
		}
	}
	if headEnd < tailStart {
		lines = slices.Replace(lines, headEnd, tailStart, fmt.Sprintf("[%d lines omitted]", tailStart-headEnd))
	}
	return fence("text", strings.Join(lines, "\n"))
}

func shellWord(word string) string {
	if shellSafe.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(oneLine(word), "'", `'\''`) + "'"
}
