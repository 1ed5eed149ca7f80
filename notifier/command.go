package notifier

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/perfbot/perfbot/internal/finding"
)

// maxCommands is how many lines of one comment are obeyed.
const maxCommands = 10

var (
	commandLine  = regexp.MustCompile(`(?i)^ {0,3}/perfbot(?:\s+(.*))?$`)
	fenceLine    = regexp.MustCompile("^ {0,3}(```+|~~~+)")
	hiddenText   = regexp.MustCompile(`(?s)<!--.*?(-->|$)`)
	fullSHA      = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	durationPart = regexp.MustCompile(`(?i)(\d+(?:\.\d+)?) ?(m|h|d|w)(?:in|inutes?|ours?|ays?|eeks?)?`)
	muteFor      = regexp.MustCompile(`(?i)^(.*?\S)\s+(?:for\s+)?((?:` + durationPart.String() + `)+)$`)
)

var durationUnits = map[string]time.Duration{"m": time.Minute, "h": time.Hour, "d": 24 * time.Hour, "w": 7 * 24 * time.Hour}

// commandsIn returns what follows "/perfbot" on each line that starts with it.
// Quoted, fenced and hidden lines are not the author's orders.
func commandsIn(body string) []string {
	var commands []string
	fence := ""
	for line := range strings.Lines(hiddenText.ReplaceAllString(strings.TrimPrefix(body, "\ufeff"), "")) {
		line = strings.TrimRight(strings.ReplaceAll(line, "\u00a0", " "), " \t\r\n")
		if mark := fenceLine.FindStringSubmatch(line); mark != nil && fence == "" {
			fence = mark[1]
		} else if mark != nil && strings.HasPrefix(mark[1], fence) {
			fence = ""
		} else if match := commandLine.FindStringSubmatch(line); match != nil && fence == "" {
			commands = append(commands, match[1])
		}
	}
	return commands
}

// parseCommand completes a command that already says where it was given. If the
// text makes no sense there, it returns what to answer instead.
func parseCommand(text string, command finding.Command) (_ finding.Command, refusal string) {
	word, rest, _ := strings.Cut(strings.ReplaceAll(text, "\t", " "), " ")
	command.Verb, rest = finding.Verb(strings.ToLower(word)), strings.TrimSpace(rest)
	onPull, onFinding := command.Pull != 0, command.Finding != 0
	switch {
	case command.Verb == finding.VerbCompare && onPull:
		// An author can prepare two commits that share any short prefix.
		if command.SHA = strings.ToLower(unquote(rest)); !fullSHA.MatchString(command.SHA) {
			return command, "Name the commit that you reviewed by its full SHA, so that no later push can take its place: `/perfbot compare SHA`."
		}
	case onPull:
		return command, "On a pull request, the command is `/perfbot compare SHA`."
	case command.Verb == finding.VerbAccept && onFinding:
		command.Reason = rest
	case command.Verb == finding.VerbRerun, command.Verb == finding.VerbBisect && onFinding:
	case command.Verb == finding.VerbMute:
		var ok bool
		if command.Benchmark, command.Duration, ok = parseMute(rest); !ok {
			return command, "Name a benchmark, and perhaps for how long: `/perfbot mute BENCHMARK [7d]`."
		}
	case onFinding:
		return command, "The commands here are `/perfbot accept [reason]`, `rerun`, `bisect` and `mute BENCHMARK [7d]`."
	default:
		return command, "The commands here are `/perfbot rerun` and `mute BENCHMARK [7d]`. Give `accept` and `bisect` on a finding's own issue."
	}
	return command, ""
}

// parseMute splits a name, which may hold spaces, from a duration at its end.
func parseMute(text string) (benchmark string, duration time.Duration, ok bool) {
	if match := muteFor.FindStringSubmatch(text); match != nil {
		length := 0.0
		for _, part := range durationPart.FindAllStringSubmatch(strings.ToLower(match[2]), -1) {
			amount, _ := strconv.ParseFloat(part[1], 64) // Too many digits give +Inf.
			length += amount * float64(durationUnits[part[2]])
		}
		// Zero would mean for good, which is the opposite of what was asked.
		if length < 1 || length >= math.MaxInt64 {
			return "", 0, false
		}
		text, duration = match[1], time.Duration(length)
	}
	// A name copied from an issue brings the space that keeps "@" from mentioning.
	benchmark = strings.ReplaceAll(unquote(text), "\u200b", "")
	return benchmark, duration, benchmark != ""
}

func unquote(text string) string {
	for _, quote := range []string{"`", `"`, "'"} {
		if len(text) > 1 && strings.HasPrefix(text, quote) && strings.HasSuffix(text, quote) {
			return text[1 : len(text)-1]
		}
	}
	return text
}
