package formats

import (
	"bytes"
	"encoding/json/v2"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
)

var (
	// criterionResult matches "NAME time: [LOW UNIT ESTIMATE UNIT HIGH UNIT]". The percentages
	// of a comparison with criterion's own baseline have no unit, so they do not match.
	criterionResult = regexp.MustCompile(`^(.*\s|)time:\s+\[\s*\S+ \S+\s+(\S+) (\S+)\s+\S+ [^\s%\]]+\]$`)
	// criterionWarmUp matches the progress line, on standard error, that starts a benchmark.
	criterionWarmUp = regexp.MustCompile(`^Benchmarking (.+): Warming up for `)
	// libtestResult matches --output-format bencher, which is also the output of #[bench].
	libtestResult  = regexp.MustCompile(`^test (.+?)\s+\.\.\. bench:\s+([\d,.]+) (\S+)/iter \(\+/- [\d,.]+\)`)
	libtestFailure = regexp.MustCompile(`^test (.+?)\s+\.\.\. FAILED$`)
	// criterionTruncatedResult matches the start of a result line of either text form.
	criterionTruncatedResult = regexp.MustCompile(`time: {3}\[[^\]]*$|^test .+ \.\.\. bench:[^)]*$`)

	criterionMessagePrefix = []byte(`{"reason":"benchmark-complete"`)
	// criterionMarkers skip the regular expressions for text from other tools.
	criterionMarkers = [][]byte{[]byte("time: "), []byte(" bench: "), []byte("... FAILED"), []byte(": Warming up for "), criterionMessagePrefix}
)

// criterionParser reads the line-oriented output of Rust's criterion: the console report,
// --output-format bencher, and cargo criterion --message-format=json.
type criterionParser struct {
	*collector
	// previousLine is the last non-blank line. A name of over 23 bytes is printed on its own line.
	previousLine []byte
	startedNames []string
	failedTests  []string
}

// readCriterion returns one Output for all criterion results in segments, or none.
func readCriterion(segments []passage) ([]bench.Output, error) {
	parser := criterionParser{collector: newCollector()}
	for _, segment := range segments {
		if !containsCriterionMarker(segment.text) {
			continue
		}
		parser.lineNumber = segment.linesBefore
		for line := range bytes.Lines(plainText(segment.text)) {
			parser.lineNumber++
			if err := parser.parseLine(line); err != nil {
				return nil, fmt.Errorf("criterion results: line %d: %w", parser.lineNumber, err)
			}
		}
	}
	for _, name := range parser.startedNames {
		if !parser.claimedNames[name] {
			parser.fail(name, "the benchmark started but reported no result")
		}
	}
	if len(parser.claimedNames) > 0 { // otherwise the text is the log of unit tests
		for _, name := range parser.failedTests {
			parser.fail(name, "the benchmark panicked")
		}
	}
	return slices.DeleteFunc([]bench.Output{parser.output()}, isEmpty), nil
}

func containsCriterionMarker(text []byte) bool {
	return slices.ContainsFunc(criterionMarkers, func(marker []byte) bool { return bytes.Contains(text, marker) })
}

func (p *criterionParser) parseLine(line []byte) error {
	isTerminated := bytes.HasSuffix(line, []byte("\n"))
	if line = bytes.TrimSpace(line); len(line) == 0 {
		return nil
	}
	previousLine := p.previousLine
	if p.previousLine = line; !containsCriterionMarker(line) {
		return nil
	}
	if bytes.HasPrefix(line, criterionMessagePrefix) {
		return p.parseMessage(line)
	}
	if match := criterionResult.FindSubmatch(line); match != nil {
		name := bytes.TrimSpace(match[1])
		if len(name) == 0 {
			name = previousLine
		}
		p.addText(string(name), match[2], string(match[3]))
	} else if match := libtestResult.FindSubmatch(line); match != nil {
		// The comma is always a thousands separator: Rust does not localise numbers.
		p.addText(string(match[1]), bytes.ReplaceAll(match[2], []byte(","), nil), string(match[3]))
	} else if match := criterionWarmUp.FindSubmatch(line); match != nil {
		p.startedNames = append(p.startedNames, strings.TrimSpace(string(match[1])))
	} else if match := libtestFailure.FindSubmatch(line); match != nil {
		p.failedTests = append(p.failedTests, string(match[1]))
	} else if !isTerminated && criterionTruncatedResult.Match(line) {
		return errTruncated
	}
	return nil
}

// parseMessage keeps the typical estimate, which is the value in the console report.
func (p *criterionParser) parseMessage(line []byte) error {
	var message struct {
		ID      string `json:"id"`
		Typical struct {
			Estimate number `json:"estimate"`
			Unit     string `json:"unit"`
		} `json:"typical"`
	}
	if err := json.Unmarshal(line, &message); err != nil {
		return err
	}
	if p.claimName(message.ID) {
		p.addEstimate(message.ID, message.Typical.Unit, message.Typical.Estimate)
	}
	return nil
}

func (p *criterionParser) addText(name string, text []byte, unit string) {
	if !p.claimName(name) {
		return
	}
	var estimate number
	if err := estimate.UnmarshalJSON(text); err != nil {
		p.fail(name, p.located(err.Error()))
		return
	}
	p.addEstimate(name, unit, estimate)
}

// addEstimate sets the direction, since criterion treats every measurement, such as cycles, as a cost.
func (p *criterionParser) addEstimate(name, unit string, estimate number) {
	p.add(name, unit, estimate.float()).Better = bench.LowerIsBetter
}
