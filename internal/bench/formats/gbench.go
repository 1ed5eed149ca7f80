package formats

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"math"
	"slices"
	"strings"
)

// gbenchRow is one repetition of a Google Benchmark, or a statistic over them.
type gbenchRow struct {
	name, runName, runType, aggregate string
	timeUnit, message                 string
	failed, skipped                   bool
	realTime, family                  number
	counters                          []member[float64]
}

// UnmarshalJSONFrom is written out because counters are members like any other.
func (r *gbenchRow) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	return eachMember(decoder, r.decodeMember)
}

func (r *gbenchRow) decodeMember(key jsontext.Value, decoder *jsontext.Decoder) error {
	var into any
	switch string(key[1 : len(key)-1]) {
	case "name":
		into = &r.name
	case "run_name":
		into = &r.runName
	case "run_type":
		into = &r.runType
	case "aggregate_name":
		into = &r.aggregate
	case "time_unit":
		into = &r.timeUnit
	case "real_time":
		into = &r.realTime
	case "error_occurred":
		into = &r.failed
	case "skipped":
		into = &r.skipped
	case "error_message", "skip_message":
		into = &r.message
	case "family_index":
		into = &r.family
	case "per_family_instance_index", "repetitions", "repetition_index", "threads", "iterations", "label",
		"cpu_time": // misses waiting, and would otherwise repeat every finding
		return decoder.SkipValue()
	default:
		return r.decodeCounter(key, decoder)
	}
	return json.UnmarshalDecode(decoder, into)
}

func (r *gbenchRow) decodeCounter(key jsontext.Value, decoder *jsontext.Decoder) error {
	name, err := jsontext.AppendUnquote(nil, key)
	if err != nil {
		return err
	}
	if decoder.PeekKind() == '"' {
		// Of the strings, only what stands for NaN is a counter's value.
		text, err := decoder.ReadValue()
		if string(text) == nonFiniteJSON {
			r.counters = append(r.counters, member[float64]{string(name), math.NaN()})
		}
		return err
	}
	var value maybeNumber
	err = json.UnmarshalDecode(decoder, &value)
	if value.present {
		r.counters = append(r.counters, member[float64]{string(name), value.value})
	}
	return err
}

// identify returns the benchmark's name, and the statistic if the row is one.
func (r *gbenchRow) identify() (name, statistic string) {
	if r.runType == "iteration" || r.aggregate != "" && r.runName != "" {
		return cmp.Or(r.runName, r.name), r.aggregate
	}
	// Files from before 2019 mark a statistic by the end of its name alone.
	for _, statistic := range []string{"mean", "median", "stddev", "cv", "BigO", "RMS"} {
		if name, found := strings.CutSuffix(r.name, "_"+statistic); found {
			return name, statistic
		}
	}
	return cmp.Or(r.runName, r.name), r.aggregate
}

// gbenchRanks orders the rows that can stand for a benchmark: repetitions, or
// with --benchmark_report_aggregates_only the median, or else the mean.
var gbenchRanks = map[string]int{"": 3, "median": 2, "mean": 1}

func readGoogleBenchmark(doc *document, c *collector) error {
	var file struct {
		Context struct {
			Date       string `json:"date"`
			Executable string `json:"executable"`
		} `json:"context"`
		Benchmarks []gbenchRow `json:"benchmarks"`
	}
	// A counter may be named like a built-in member, such as "threads".
	if err := doc.decode(&file, jsontext.AllowDuplicateNames(true)); err != nil {
		return err
	}
	c.out.Time, c.out.Program = doc.date(file.Context.Date), getProgramName(file.Context.Executable)
	best, families := map[string]int{}, map[string]number{}
	for _, row := range file.Benchmarks {
		name, statistic := row.identify()
		best[name] = max(best[name], 1, gbenchRanks[statistic])
		families[name] = row.family
	}
	for _, row := range file.Benchmarks {
		switch name, statistic := row.identify(); {
		case row.family != families[name]:
			c.fail(name, duplicateNameReason)
		case row.failed:
			c.fail(name, row.message)
		case row.skipped:
			c.skip(name, row.message)
		case gbenchRanks[statistic] == best[name]:
			row.addTo(c, name)
		}
	}
	return nil
}

func (r *gbenchRow) addTo(c *collector, name string) {
	unit := cmp.Or(r.timeUnit, "ns")
	if _, known := nanosecondsIn[strings.ToLower(unit)]; !known {
		c.fail(name, fmt.Sprintf("unknown time_unit %.40q", unit))
		return
	}
	c.add(name, unit, r.realTime.float())
	countsBytes := slices.ContainsFunc(r.counters, func(m member[float64]) bool { return m.name == "bytes_per_second" })
	for _, counter := range r.counters {
		switch counter.name {
		case "bytes_per_second":
			c.add(name, "B/s", counter.value)
		case "items_per_second":
			if !countsBytes { // or else it is the same rate again
				c.add(name, "items/s", counter.value)
			}
		default:
			c.addBeside(name, counter.name, counter.value)
		}
	}
}
