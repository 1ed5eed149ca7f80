package formats

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"math"

	"github.com/perfbot/perfbot/internal/bench"
)

const hyperfineWallTime = "time_wall_clock"

// hyperfineResult covers the schemas of hyperfine 1 and 2.
type hyperfineResult struct {
	// In version 1, Command is the name given with -n, if there was one.
	Command    string                      `json:"command"`
	Parameters members[hyperfineParameter] `json:"parameters"`

	// Version 1 only. ExitCodes hold null for a command that a signal ended.
	Median    number  `json:"median"`
	Mean      number  `json:"mean"`
	Times     numbers `json:"times"`
	ExitCodes numbers `json:"exit_codes"`

	// Version 2 only. Each measurement is one run, keyed by metric.
	Name         string                         `json:"name"`
	Measurements []map[string]hyperfineQuantity `json:"measurements"`
}

// hyperfineParameter is a string in version 1 and {"value": STRING} in version 2.
type hyperfineParameter string

func (p *hyperfineParameter) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	var parameter struct {
		Value label `json:"value"`
	}
	err := decodeObjectOrScalar(decoder, &parameter, &parameter.Value)
	*p = hyperfineParameter(parameter.Value)
	return err
}

// hyperfineQuantity is a metric's value and unit, or the bare number of "exit_code".
type hyperfineQuantity struct {
	Value maybeNumber `json:"value"`
	Unit  string      `json:"unit"`
}

func (q *hyperfineQuantity) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	type fields hyperfineQuantity // without this method
	return decodeObjectOrScalar(decoder, (*fields)(q), &q.Value)
}

func decodeObjectOrScalar(decoder *jsontext.Decoder, object, scalar any) error {
	if decoder.PeekKind() == '{' {
		return json.UnmarshalDecode(decoder, object)
	}
	return json.UnmarshalDecode(decoder, scalar)
}

// describeFailure is empty if every run succeeded. With -i, failed runs are timed too.
func (r hyperfineResult) describeFailure() string {
	exitCodes := r.ExitCodes
	for _, measurement := range r.Measurements {
		if code, found := measurement["exit_code"]; found {
			exitCodes = append(exitCodes, code.Value.float())
		}
	}
	for _, code := range exitCodes {
		if math.IsNaN(code) {
			return "ended by a signal"
		} else if code != 0 {
			return fmt.Sprintf("exit status %g", code)
		}
	}
	return ""
}

// addMetric adds one metric of every version 2 measurement. A counter has no unit.
func (r hyperfineResult) addMetric(c *collector, name, metric, defaultUnit string) {
	for _, measurement := range r.Measurements {
		quantity := measurement[metric]
		c.add(name, cmp.Or(quantity.Unit, defaultUnit), quantity.Value.float()).Better = bench.LowerIsBetter
	}
}

func readHyperfine(doc *document, c *collector) error {
	var file struct {
		Metadata struct {
			StartTime string `json:"start_time"`
		} `json:"metadata"`
		PrimaryMetric string            `json:"primary_metric"`
		Results       []hyperfineResult `json:"results"`
	}
	if err := doc.decode(&file); err != nil {
		return err
	}
	c.out.Time = doc.date(file.Metadata.StartTime)
	primaryMetric, useCounts := clampName(cmp.Or(file.PrimaryMetric, hyperfineWallTime)), map[string]int{}
	for _, result := range file.Results {
		// The name includes the parameters, since the command need not use them all.
		name := appendParameters(cmp.Or(result.Name, result.Command), result.Parameters)
		if !c.validateName(name) {
			continue
		}
		// A command is given twice to time it after different --prepare steps.
		// A numbered name counts as used too, since a command may be named like one.
		for useCounts[name]++; useCounts[name] > 1; useCounts[name]++ {
			name = fmt.Sprintf("%s #%d", name, useCounts[name])
		}
		switch reason := result.describeFailure(); {
		case reason != "":
			c.fail(name, reason)
		case len(result.Measurements) > 0:
			result.addMetric(c, name, hyperfineWallTime, "s")
			if primaryMetric != hyperfineWallTime {
				result.addMetric(c, qualify(name, primaryMetric), primaryMetric, "count")
			}
		case len(result.Times) > 0:
			c.add(name, "s", result.Times...)
		default:
			c.add(name, "s", cmp.Or(result.Median, result.Mean).float())
		}
	}
	return nil
}
