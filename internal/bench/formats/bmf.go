package formats

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"regexp"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
)

// bmfUnits are those of Bencher's built-in measures, by slug. Any other
// measure's name serves as its unit.
var bmfUnits = map[string]string{
	"latency":    "ns",
	"build-time": "build-s",
	"throughput": "ops/s",
	"file-size":  "bytes",
}

// bmfShape matches how a document starts: benchmark, measure, then a figure.
// The format has no mark of its own, and a JSON log may hold a "value" too.
var bmfShape = regexp.MustCompile(`^\{\s*(?:"(?:[^"\\]|\\.)*"\s*:\s*\{\s*(?:\}\s*,\s*)?){2,}"(?:lower_|upper_)?value"`)

// bmfVersion1Shape matches the start of a version 1 document: benchmark, then a variant.
var bmfVersion1Shape = regexp.MustCompile(`^\{\s*(?:"(?:[^"\\]|\\.)*"\s*:\s*\[\s*(?:\]\s*,\s*)?)+\{\s*"(?:parameters|measures)"`)

// bmfVariant is a benchmark at one set of parameters.
type bmfVariant struct {
	Parameters members[bmfParameter] `json:"parameters"`
	// Measures are keyed by measure, then by statistic: "value", "p99".
	Measures members[members[jsontext.Value]] `json:"measures"`
}

// bmfParameter is a label with numbers in canonical form, since Bencher equates 16 and 16.0.
type bmfParameter string

func (p *bmfParameter) UnmarshalJSON(text []byte) error {
	canonical := jsontext.Value(text).Clone()
	if err := canonical.Format(jsontext.CanonicalizeRawFloats(true)); err != nil {
		return err
	}
	return json.Unmarshal(canonical, (*label)(p))
}

// bmfBenchmark is an object of measures in version 0 and an array of variants in version 1.
type bmfBenchmark struct {
	variants   []bmfVariant
	isVersion1 bool
}

func (b *bmfBenchmark) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if b.isVersion1 = decoder.PeekKind() == '['; b.isVersion1 {
		return json.UnmarshalDecode(decoder, &b.variants)
	}
	b.variants = make([]bmfVariant, 1)
	return json.UnmarshalDecode(decoder, &b.variants[0].Measures)
}

func readBMF(doc *document, c *collector) error {
	var file members[bmfBenchmark]
	// A duplicate key fails one benchmark, in addBMFValue, and not the file.
	if err := doc.decode(&file, jsontext.AllowDuplicateNames(true)); err != nil {
		return err
	}
	c.expect(len(file))
	for _, b := range file {
		// Adding this suffix mutes Bencher's alerts and keeps the history.
		name := clampName(strings.TrimSuffix(b.name, "-bencher-ignore"))
		if len(b.value.variants) == 0 {
			c.skip(name, "the benchmark has no variants")
		}
		for _, variant := range b.value.variants {
			variant.addTo(c, appendParameters(name, variant.Parameters), b.value.isVersion1)
		}
	}
	return nil
}

func (v bmfVariant) addTo(c *collector, name string, isVersion1 bool) {
	if !c.validateName(name) {
		return
	}
	if len(v.Measures) == 0 {
		c.skip(name, "the benchmark has no measures")
	}
	for _, measure := range v.Measures {
		hasValue := false
		for _, statistic := range measure.value {
			switch {
			case statistic.name == "value":
				addBMFValue(c, name, measure.name, statistic.value)
			case isVersion1 && statistic.name != "lower_value" && statistic.name != "upper_value":
				addBMFValue(c, qualify(name, statistic.name), measure.name, statistic.value)
			default:
				continue
			}
			hasValue = true
		}
		if !hasValue {
			c.skip(qualify(name, measure.name), "the measure has no value")
		}
	}
}

func addBMFValue(c *collector, name, measure string, text jsontext.Value) {
	var value number
	if err := value.UnmarshalJSON(text); err != nil {
		c.fail(name, err.Error())
		return
	}
	var s *series
	switch unit := bmfUnits[strings.ReplaceAll(strings.ToLower(measure), " ", "-")]; unit {
	case "":
		s = c.addBeside(name, measure, value.float())
	case "bytes":
		s = c.add(name, unit, value.float())
		s.Better = bench.LowerIsBetter
	default:
		s = c.add(name, unit, value.float())
	}
	if len(s.Values) > 1 {
		c.fail(s.benchmark, duplicateNameReason)
	}
}
