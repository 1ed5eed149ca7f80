package formats

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
)

// A collector builds an Output that keeps the promises of its type: unique
// keys, finite values, no negative time, and no value for a benchmark that failed.
type collector struct {
	out     bench.Output
	series  []*series
	byKey   map[bench.Key]*series
	units   map[string]unitRule
	missing map[string]int // index in out.Missing, by name
	// lineNumber is the line being read, if the format has a result to a line.
	lineNumber int
	// claimedNames are those passed to claimName.
	claimedNames map[string]bool
}

// unitRule is what Describe says of a unit, given the empty name.
type unitRule struct {
	bench.Metric
	scale float64
}

// A series is a Result in the making.
type series struct {
	bench.Result
	benchmark  string // the name without a unit's qualifier
	statedUnit string
	flaw       string // why a value was first left out
}

func newCollector() *collector {
	return &collector{
		out:     bench.Output{Facts: bench.Facts{}},
		byKey:   map[bench.Key]*series{},
		units:   map[string]unitRule{},
		missing: map[string]int{},

		claimedNames: map[string]bool{},
	}
}

// expect makes room in an empty collector for so many series.
func (c *collector) expect(count int) {
	c.series, c.byKey = make([]*series, 0, count), make(map[bench.Key]*series, count)
}

// find returns the series of a benchmark's unit, and the scale for its values.
func (c *collector) find(name, unit string) (*series, float64) {
	if !c.validateName(name) {
		return &series{}, 1
	}
	rule := c.rule(unit)
	rule.Name = name + rule.Name
	s := c.byKey[rule.Key]
	if s == nil {
		s = &series{Metric: rule.Metric, benchmark: name, statedUnit: unit}
		c.byKey[rule.Key] = s
		c.series = append(c.series, s)
	}
	return s, rule.scale
}

func (c *collector) rule(unit string) unitRule {
	rule, known := c.units[unit]
	if !known {
		rule.Metric, rule.scale = Describe("", unit)
		c.units[unit] = rule
	}
	return rule
}

// add pools values with any others of the same name and unit.
func (c *collector) add(name, unit string, values ...float64) *series {
	s, scale := c.find(name, unit)
	s.Values = slices.Grow(s.Values, len(values))
	for _, value := range values {
		c.append(s, value*scale)
	}
	return s
}

// addBeside adds a figure whose name serves as its unit. One that is called
// "ms" must not join the benchmark's main time.
func (c *collector) addBeside(name, figure string, value float64) *series {
	if c.rule(figure).Key == (bench.Key{Unit: bench.Nanoseconds}) && c.validateName(name) {
		name = qualify(name, figure)
	}
	return c.add(name, figure, value)
}

func (c *collector) append(s *series, value float64) {
	switch value, isValid := bench.NormalizeValue(value); {
	case isValid && (value >= 0 || s.Unit != bench.Nanoseconds):
		s.Values = append(s.Values, value)
	case s.flaw != "":
	case isValid:
		s.flaw = c.located(fmt.Sprintf("the time %g ns is negative", value))
	case math.IsNaN(value) || math.IsInf(value, 0):
		s.flaw = c.located(noFiniteValue)
	default:
		s.flaw = c.located(fmt.Sprintf("the value %g exceeds the limit of %g", value, bench.MaxMagnitude))
	}
}

const noFiniteValue = "no finite value"

func (c *collector) located(cause string) string {
	if c.lineNumber == 0 {
		return cause
	}
	return fmt.Sprintf("line %d: %s", c.lineNumber, cause)
}

func (c *collector) skip(name, reason string) { c.miss(bench.Missing{Name: name, Reason: reason}) }

func (c *collector) fail(name, reason string) {
	c.miss(bench.Missing{Name: name, Failed: true, Reason: reason})
}

// miss keeps one entry for each name: the first, unless a failure follows a skip.
func (c *collector) miss(m bench.Missing) {
	if !c.validateName(m.Name) {
		return
	}
	if i, seen := c.missing[m.Name]; !seen {
		c.missing[m.Name] = len(c.out.Missing)
		c.out.Missing = append(c.out.Missing, m)
	} else if m.Failed && !c.out.Missing[i].Failed {
		c.out.Missing[i] = m
	}
}

func (c *collector) fact(name, value string) {
	if value = strings.TrimSpace(value); value != "" {
		c.out.Facts[name] = value
	}
}

// output ends the collection.
func (c *collector) output() bench.Output {
	var empty []*series
	c.out.Results = make([]bench.Result, 0, len(c.series))
	for _, s := range c.series {
		if i, missed := c.missing[s.benchmark]; missed && c.out.Missing[i].Failed {
			continue
		}
		if len(s.Values) == 0 {
			empty = append(empty, s)
		} else {
			c.out.Results = append(c.out.Results, s.Result)
		}
	}
	if len(empty)+len(c.out.Missing) > 0 {
		c.settleMissing(empty)
	}
	return c.out
}

// settleMissing lists the series that got no usable value, and leaves no name
// both measured and missing.
func (c *collector) settleMissing(empty []*series) {
	measured := make(map[string]bool, len(c.out.Results))
	for _, result := range c.out.Results {
		measured[result.Name] = true
	}
	for _, s := range empty {
		name := s.Name
		if measured[name] {
			name = qualify(name, s.Unit)
		}
		c.skip(name, cmp.Or(s.flaw, noFiniteValue))
	}
	c.out.Missing = slices.DeleteFunc(c.out.Missing, func(m bench.Missing) bool { return measured[m.Name] && !m.Failed })
}
