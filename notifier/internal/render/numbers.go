package render

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
)

var oddInUnit = regexp.MustCompile(`[^\pL\pN/%.-]+`)

// unit makes a benchmark's own unit safe to write as bare text, even in a chart.
func (r Renderer) unit(unit string) string {
	return defuse(cut(oddInUnit.ReplaceAllString(r.Scrub.Text(unit), "-"), 30))
}

func (r Renderer) value(value float64, unit string) string {
	return bench.FormatValue(value, r.unit(unit))
}

// scale returns the unit in which a value reads best, and what to divide by.
func scale(value float64, unit string) (string, float64) {
	if unit != bench.Nanoseconds {
		return unit, 1
	}
	_, unit, _ = strings.Cut(bench.FormatValue(value, unit), " ")
	return unit, map[string]float64{"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}[unit]
}

func number(value float64) string { return strings.TrimSpace(bench.FormatValue(value, "")) }

// aside puts small print under a table's figure. Files are read in terminals
// too, where tags would be in the way.
func (r Renderer) aside(text string) string {
	if r.Files {
		return " (" + text + ")"
	}
	return "<br><sub>" + text + "</sub>"
}

// estimate writes a value and its interval on one scale.
func (r Renderer) estimate(e bench.Estimate, unit string) string {
	if e.Low >= e.High {
		return r.value(e.Value, unit)
	}
	_, by := scale(e.Value, unit)
	return r.value(e.Value, unit) + r.aside(number(e.Low/by)+" to "+number(e.High/by))
}

// change writes a percentage and its interval, or the step of an exact count,
// which may start from zero.
func (r Renderer) change(c bench.Comparison) string {
	if c.Exact || c.IsAbsolute() {
		return "**" + plus(c.After.Value-c.Before.Value) + number(c.After.Value-c.Before.Value) + "**"
	}
	text := "**" + bench.FormatChange(c.Change.Value) + "**"
	if c.Change.Low < c.Change.High {
		text += r.aside(bench.FormatChange(c.Change.Low) + " to " + bench.FormatChange(c.Change.High))
	}
	return text
}

func plus(value float64) string {
	if value > 0 {
		return "+"
	}
	return ""
}

// tenths writes a difference of times, which is not known more finely.
func tenths(nanoseconds float64) string {
	return bench.FormatValue(math.Round(nanoseconds*10)/10, bench.Nanoseconds)
}

func signed(nanoseconds float64) string { return plus(nanoseconds) + tenths(nanoseconds) }

// gap is a difference without its sign, for use with "more" or "less".
func gap(nanoseconds float64) string { return tenths(math.Abs(nanoseconds)) }

func (r Renderer) overhead(o *bench.Overhead) string {
	if o == nil {
		return "–"
	}
	return tenths(o.After.Value) + r.aside("was "+tenths(o.Before.Value))
}

func share(fraction float64) string { return fmt.Sprintf("%.1f%%", 100*fraction) }

// size is a change without its sign, for use with "slower" or "faster".
func size(fraction float64) string { return share(math.Abs(fraction)) }

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

func nullDriver(hardware string) bool { return strings.Contains(hardware, bench.NullDriver) }
