package formats

import (
	"regexp"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
)

// nanosecondsIn is keyed by lower-case spelling. "min" is left out: it is as
// often a minimum.
var nanosecondsIn = map[string]float64{
	"ps": 1e-3, "picosecond": 1e-3, "picoseconds": 1e-3,
	"ns": 1, "nsec": 1, "nanos": 1, "nanosecond": 1, "nanoseconds": 1,
	"us": 1e3, "µs": 1e3, "μs": 1e3, "usec": 1e3, "micros": 1e3, "microsecond": 1e3, "microseconds": 1e3,
	"ms": 1e6, "msec": 1e6, "millis": 1e6, "millisecond": 1e6, "milliseconds": 1e6,
	"s": 1e9, "sec": 1e9, "secs": 1e9, "second": 1e9, "seconds": 1e9,
	"minute": 60e9, "minutes": 60e9, "hour": 3600e9, "hours": 3600e9,
}

// These match a unit in lower case, with "/" for the word "per".
var (
	rate     = regexp.MustCompile(`/([mnu]?s|secs?|seconds?|min|minutes?|h|hours?)$|^(hz|[fqrt]ps|iops|[kmgt]?bps|[kmgtp]?flops)$`)
	mishap   = regexp.MustCompile(`error|errs|fail|miss|drop|fault|retr[iy]|timeout|alloc`)
	cost     = regexp.MustCompile(`^(([kmg]i?)?b|bytes|allocs|cycles|instructions)/(op|iter)$`)
	exactUse = regexp.MustCompile(`^(allocs|driver-calls|descriptor-reads)/op$`)
)

var per = regexp.MustCompile(`(^|[ _-])per[ _-]| */ *`)

// Describe returns the metric for a benchmark's values in the given unit, and
// the factor that turns them into the metric's unit.
//
// Every time becomes nanoseconds. What else its unit said moves to the name, so
// that one benchmark can have several: "gpu-ns/op" adds " (gpu)", and "ns/elem"
// adds " (per elem)". Other units keep their spelling.
func Describe(name, unit string) (metric bench.Metric, scale float64) {
	unit = strings.TrimSpace(unit)
	lower := per.ReplaceAllString(strings.ToLower(unit), "/")
	metric.Key = bench.Key{Name: name, Unit: unit}
	switch qualifier, scale, isTime := parseTime(lower); {
	case rate.MatchString(lower):
		// A rate is good when high, unless it counts mishaps or time spent.
		if !isTime && !mishap.MatchString(lower) {
			metric.Better = bench.HigherIsBetter
		}
	case isTime:
		metric.Key = bench.Key{Name: qualify(name, qualifier), Unit: bench.Nanoseconds}
		metric.Better = bench.LowerIsBetter
		return metric, scale
	case exactUse.MatchString(lower):
		metric.Better, metric.Exact = bench.LowerIsBetter, true
	case cost.MatchString(lower):
		metric.Better = bench.LowerIsBetter
	}
	return metric, 1
}

// parseTime takes apart a unit of the form [QUALIFIER-]TIME[/DENOMINATOR].
func parseTime(unit string) (qualifier string, scale float64, ok bool) {
	numerator, denominator, _ := strings.Cut(unit, "/")
	split := strings.LastIndexAny(numerator, "-_ ")
	scale, ok = nanosecondsIn[numerator[split+1:]]
	if !ok {
		return "", 0, false
	}
	qualifier = numerator[:max(split, 0)]
	switch denominator {
	case "", "op", "iter", "iteration", "call":
		return qualifier, scale, true
	}
	return strings.TrimSpace(qualifier + " per " + denominator), scale, true
}

// qualify names a further metric of a benchmark.
func qualify(name, qualifier string) string {
	if qualifier == "" {
		return name
	}
	return name + " (" + qualifier + ")"
}
