package formats

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
)

var (
	// catch2Root matches the root element of the XML reporter in Catch2 3 and 2.
	catch2Root = regexp.MustCompile(`<Catch(?:2TestRun)? name="`)
	// The console table wraps names at any column and interleaves program output, so it is not parsed.
	catch2ConsoleHeader = regexp.MustCompile(`benchmark name +samples +iterations`)

	errCatch2Console = fmt.Errorf("%w: Catch2's console table is not supported: run the program with --reporter xml", ErrNoResults)
)

// catch2Element is any element of the report. The nesting is Group (version 2 only),
// TestCase, Section to any depth, BenchmarkResults.
type catch2Element struct {
	XMLName  xml.Name
	Name     string          `xml:"name,attr"`
	Value    string          `xml:"value,attr"`
	Level    string          `xml:"ci,attr"`
	Success  string          `xml:"success,attr"`
	Message  string          `xml:"message,attr"`
	Text     string          `xml:",chardata"`
	Children []catch2Element `xml:",any"`
}

// extractCatch2Reports returns an Output for each XML report in text, and text with
// the reports replaced by blank lines, so that line numbers are unchanged.
func extractCatch2Reports(text []byte) (outputs []bench.Output, remainder []byte, err error) {
	for match := catch2Root.FindIndex(text); match != nil; match = catch2Root.FindIndex(text) {
		remainder, text = append(remainder, text[:match[0]]...), text[match[0]:]
		decoder := xml.NewDecoder(bytes.NewReader(text))
		decoder.Strict = false // a benchmark's printf output is not escaped
		var root catch2Element
		if err := decoder.Decode(&root); err != nil {
			return nil, nil, fmt.Errorf("Catch2 results: %w", describeXMLError(err, bytes.Count(remainder, []byte("\n"))))
		}
		c, program := newCollector(), getProgramName(root.Name)
		root.addChildren(c, "", program)
		if len(c.claimedNames)+len(c.out.Missing) == 0 {
			c.failEmptyProgram(program)
		}
		outputs = append(outputs, c.output())
		lineCount, _ := decoder.InputPos()
		remainder, text = append(remainder, strings.Repeat("\n", lineCount-1)...), text[decoder.InputOffset():]
	}
	if outputs == nil {
		return nil, text, nil
	}
	return outputs, append(remainder, text...), nil
}

func describeXMLError(err error, lineOffset int) error {
	syntaxError, ok := errors.AsType[*xml.SyntaxError](err)
	switch {
	case !ok:
		return err
	case strings.HasPrefix(syntaxError.Msg, "unexpected EOF"):
		return errTruncated
	}
	return fmt.Errorf("line %d: not valid XML: %.200s; if a benchmark prints into it, pass --out FILE", lineOffset+syntaxError.Line, syntaxError.Msg)
}

// addChildren adds the benchmarks below e. scope is "TEST CASE / SECTION / ", or empty at the root.
func (e *catch2Element) addChildren(c *collector, scope, program string) {
	for i := range e.Children {
		child := &e.Children[i]
		name := clampName(scope + strings.TrimSpace(child.Name))
		switch child.XMLName.Local {
		case "Group":
			child.addChildren(c, scope, program)
		case "Section":
			child.addChildren(c, name+" / ", program)
		case "TestCase":
			missingCount := len(c.out.Missing)
			child.addChildren(c, name+" / ", program)
			// A failure outside a benchmark may have prevented later ones from running.
			if result := child.findChild("OverallResult"); result.Success == "false" && len(c.out.Missing) == missingCount {
				c.fail(appendProgram(name, program), cmp.Or(child.describeFailure(), "the test case failed"))
			}
		case "BenchmarkResults":
			if name = appendProgram(strings.TrimSpace(name), program); c.claimName(name) {
				child.addBenchmark(c, name)
			}
		}
	}
}

func (e *catch2Element) addBenchmark(c *collector, name string) {
	var mean number
	if reason := e.describeFailure(); reason != "" {
		c.fail(name, reason)
	} else if err := mean.UnmarshalJSON([]byte(e.findChild("mean").normalizeValue())); err != nil {
		c.fail(name, "invalid mean: "+err.Error())
	} else {
		c.add(name, "ns", mean.float())
	}
}

// normalizeValue undoes the formatting of the program's global locale. The confidence
// level, "0.95" or "0,95", shows the decimal separator.
func (e *catch2Element) normalizeValue() string {
	switch {
	case strings.Contains(e.Level, ","):
		return strings.Replace(strings.ReplaceAll(e.Value, ".", ""), ",", ".", 1)
	case strings.Contains(e.Level, "."):
		return strings.ReplaceAll(e.Value, ",", "")
	}
	return e.Value
}

// findChild returns the first child element with the tag, or an empty element.
func (e *catch2Element) findChild(tag string) *catch2Element {
	if i := slices.IndexFunc(e.Children, func(child catch2Element) bool { return child.XMLName.Local == tag }); i >= 0 {
		return &e.Children[i]
	}
	return &catch2Element{}
}

// describeFailure returns the first failed assertion or exception at or below e, or "".
func (e *catch2Element) describeFailure() string {
	switch e.XMLName.Local {
	case "failed", "Failure", "Exception", "FatalErrorCondition":
		return cmp.Or(strings.TrimSpace(e.Message+e.Text), "the benchmark failed")
	case "Expression":
		if e.Success == "false" {
			return "assertion failed: " + strings.TrimSpace(e.findChild("Original").Text)
		}
	}
	for i := range e.Children {
		if reason := e.Children[i].describeFailure(); reason != "" {
			return reason
		}
	}
	return ""
}
