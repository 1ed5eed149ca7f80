package scrub

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/perfbot/perfbot/internal/redact"
)

const (
	redacted = redact.Marker
	someHost = "[host]"

	// A path keeps its last element, which is what a compiler error needs.
	beforePath  = "((?:^|[\\s\"'`=(\\[{<>,;|])(?:-[A-Za-z])?|\\w:)"
	pathElement = "/[^\\s/\"'`:,;()\\[\\]]+"
	usualRoots  = "home|root|tmp|var|usr|opt|etc|run|dev|mnt|media|srv|data|scratch|work|workspace|nfs|gpfs|lustre"
)

type rule struct {
	pattern     *regexp.Regexp
	replacement string
}

func replace(pattern, replacement string) rule {
	return rule{regexp.MustCompile(pattern), replacement}
}

var (
	terminalCodes = regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(\x07|\x1b\\)`)

	// everywhere holds the shapes that no honest benchmark name or version has.
	everywhere = []rule{
		replace(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(-----END [A-Z ]*PRIVATE KEY-----|$)`, redacted),
		// The end of a log may start in the middle of a key.
		replace(`(?m)(^[\w+/=]+\n)+-----END [A-Z ]*PRIVATE KEY-----`, redacted),
		replace(redact.TokenPattern, redacted),
		replace(`(\w://)[^\s/]*@`, "$1"),
		replace(`(\w://[^\s?]*)\?[^\s"'<>]+`, "$1"),
		replace(`file://`, ""),
		// Names are full of slashes, so there a path must start at a usual root.
		replace(beforePath+`(?:~|/(?:`+usualRoots+`))(?:`+pathElement+`)*/`, "$1…/"),
	}

	// inLogs would spoil names and four-part versions, so only logs get them.
	inLogs = []rule{
		replace(beforePath+`(?:`+pathElement+`)+/`, "$1…/"),
		replace(`(?i)\b(bearer|basic)\s+[\w.+/=~-]{12,}`, "$1 "+redacted),
		replace(`(?i)(authorization"?\s*[:=]).*`, "$1 "+redacted),
		replace(`(?i)((?:token|secret|password|passwd|credentials?|(?:api|access|private)[_-]?key)["']?\s*[:=]\s*)("[^"\n]*"|'[^'\n]*'|\S+)`, "$1"+redacted),
		replace(`(\w://)[\w.-]+(:\d+)?`, "$1"+someHost),
		replace(`\b[\w.-]+@[A-Za-z][\w.-]*:`, someHost+":"),
		replace(`(?i)\b(resolve host(?:name)?:?|connect to(?: host)?|tcp: lookup|step \S+ on) [\w.-]+`, "$1 "+someHost),
		replace(`(srun: error:) [\w.-]+:`, "$1 "+someHost+":"),
		replace(`\b[\w.-]+\.(internal|local|localdomain|lan|corp)\b`, someHost),
		replace(`\b\d{1,3}(\.\d{1,3}){3}\b`, someHost),
	}
)

// Scrubber knows one host's secrets and names.
type Scrubber struct {
	secrets *redact.Set
	local   []rule
}

// New returns a scrubber for the given secrets, directories and host name.
func New(secrets *redact.Set, directories []string, host string) *Scrubber {
	s := &Scrubber{secrets: secrets}
	for _, folder := range longestFirst(directories) {
		if folder = path.Clean(folder); path.IsAbs(folder) && folder != "/" {
			s.local = append(s.local, replace(`(^|[^\w.]|-[A-Za-z])`+regexp.QuoteMeta(folder)+`($|[^\w-])`, "$1…$2"))
		}
	}
	short, _, _ := strings.Cut(host, ".")
	for _, name := range longestFirst([]string{host, short}) {
		s.local = append(s.local, replace(`\b`+regexp.QuoteMeta(name)+`\b`, someHost))
	}
	return s
}

// longestFirst keeps a value from being cut in two by its own prefix.
func longestFirst(values []string) []string {
	var kept []string
	for _, value := range values {
		if value = strings.TrimSpace(printable(value)); value != "" {
			kept = append(kept, value)
		}
	}
	slices.SortFunc(kept, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return kept
}

// Text scrubs a name, a commit subject or a version.
func (s *Scrubber) Text(text string) string {
	// Removing control characters can both break up a secret and assemble one.
	text = s.secrets.Redact(printable(s.secrets.Redact(text)))
	return apply(everywhere, apply(s.local, text))
}

// Log scrubs a program's output or an error, where more is suspect.
func (s *Scrubber) Log(text string) string { return apply(inLogs, s.Text(text)) }

func apply(rules []rule, text string) string {
	for _, r := range rules {
		text = r.pattern.ReplaceAllString(text, r.replacement)
	}
	return text
}

// printable drops colour codes and invisible characters, which could hide a
// secret from the patterns, reorder a line, or drive the reader's terminal.
func printable(text string) string {
	text = strings.ReplaceAll(terminalCodes.ReplaceAllString(text, ""), "\r\n", "\n")
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r' || r == '\n':
			return '\n'
		case r == '\t' || unicode.IsGraphic(r):
			return r
		}
		return -1
	}, text)
}
