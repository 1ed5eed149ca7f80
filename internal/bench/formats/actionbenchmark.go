package formats

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strconv"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
)

// actionEntry is one figure, in github-action-benchmark's custom JSON or data.js.
type actionEntry struct {
	Name, Extra label
	Unit        string
	Value       number
	valueErr    error // why Value is not a number
}

func (e *actionEntry) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	return eachMember(decoder, e.decodeMember)
}

func (e *actionEntry) decodeMember(key jsontext.Value, decoder *jsontext.Decoder) error {
	switch string(key) {
	case `"name"`:
		return e.Name.UnmarshalJSONFrom(decoder)
	case `"extra"`:
		return e.Extra.UnmarshalJSONFrom(decoder)
	case `"unit"`:
		return json.UnmarshalDecode(decoder, &e.Unit)
	}
	isValue := string(key) == `"value"`
	text, err := decoder.ReadValue()
	if err != nil || !isValue {
		return err
	}
	e.valueErr = e.Value.UnmarshalJSON(text)
	return nil
}

// actionRun is one run of one suite in data.js.
type actionRun struct {
	Commit struct {
		ID        string `json:"id"`
		Timestamp label  `json:"timestamp"`
	} `json:"commit"`
	Date    number        `json:"date"`
	Tool    string        `json:"tool"`
	Entries []actionEntry `json:"benches"`
}

// actionDirections are those that the workflow's author stated.
var actionDirections = map[string]bench.Direction{
	"customBiggerIsBetter":  bench.HigherIsBetter,
	"customSmallerIsBetter": bench.LowerIsBetter,
}

func readCustom(doc *document, c *collector) error {
	// Growing the list would cost five times its size. An entry takes over 32 bytes.
	run := actionRun{Entries: make([]actionEntry, 0, min(bytes.Count(doc.text, []byte("{")), len(doc.text)/32))}
	if err := doc.decode(&run.Entries); err != nil {
		return err
	}
	run.addTo(c, "")
	return nil
}

func readDataJS(doc *document) ([]bench.Output, error) {
	var file struct {
		Suites members[[]actionRun] `json:"entries"`
	}
	if err := doc.decode(&file); err != nil {
		return nil, err
	}
	var outputs []bench.Output
	units := map[string]unitRule{}
	for _, suite := range file.Suites {
		prefix := clampName(suite.name) + ": "
		for _, run := range suite.value {
			c := newCollector()
			c.units = units // every run has much the same
			c.out.Commit, c.out.Time = parseCommit(run.Commit.ID), unixMilli(run.Date)
			c.out.CommitTime = parseDate(string(run.Commit.Timestamp))
			run.addTo(c, prefix)
			outputs = append(outputs, c.output())
		}
	}
	sortByTime(outputs)
	return outputs, nil
}

func (r actionRun) addTo(c *collector, prefix string) {
	c.expect(len(r.Entries))
	// A tool prints the repetitions of a benchmark consecutively, so a name that recurs
	// later belongs to another package or program. A custom script may use any order.
	checkDuplicates := r.Tool != "" && actionDirections[r.Tool] == bench.UnknownDirection
	previousName := ""
	for i, entry := range r.Entries {
		// For a Go line with several metrics the action leaves the rest of the line in
		// the unit. Its later versions then repeat each metric as "NAME - UNIT".
		unit, otherMetrics, _ := strings.Cut(strings.TrimSpace(entry.Unit), "\t")
		unit = strings.TrimSpace(unit)
		if otherMetrics != "" && i+1 < len(r.Entries) && r.Entries[i+1].Name == entry.Name+label(" - "+unit) {
			continue
		}
		name := entry.formatName(prefix, unit)
		if checkDuplicates && name != previousName {
			c.claimName(name)
		}
		switch previousName = name; {
		case unit == "":
			c.fail(name, "the entry has no unit")
		case entry.valueErr != nil:
			c.fail(name, entry.valueErr.Error())
		default:
			if s := c.add(name, unit, entry.Value.float()); s.Better == bench.UnknownDirection {
				s.Better = actionDirections[r.Tool]
			}
			addEmbeddedMetrics(c, name, otherMetrics)
		}
	}
}

// formatName returns the benchmark name without the action's " - UNIT" suffix, and
// with the GOMAXPROCS value that the action moves to Extra.
func (e actionEntry) formatName(prefix, unit string) string {
	name := strings.TrimSuffix(string(e.Name), " - "+unit)
	if strings.TrimSpace(name) == "" {
		return ""
	}
	if _, procs, _ := strings.Cut(string(e.Extra), " times\n"); isCount([]byte(strings.TrimSuffix(procs, " procs"))) {
		name = qualify(name, procs)
	}
	return prefix + name
}

// addEmbeddedMetrics adds the tab-separated "VALUE UNIT" pairs of a Go result line.
func addEmbeddedMetrics(c *collector, name, pairs string) {
	for pair := range strings.FieldsFuncSeq(pairs, func(r rune) bool { return r == '\t' }) {
		text, unit, _ := strings.Cut(strings.TrimSpace(pair), " ")
		if value, err := strconv.ParseFloat(text, 64); err == nil && unit != "" {
			c.addBeside(name, strings.TrimSpace(unit), value)
		} else if text != "" {
			c.skip(qualify(name, strings.TrimSpace(pair)), "expected a value and a unit after each tab in the unit field")
		}
	}
}
