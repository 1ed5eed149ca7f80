package job

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/bench/formats"
	"github.com/perfbot/perfbot/runner/turns"
)

// caseInstance is one case in one process.
type caseInstance struct {
	side *side
	// name is the present name; listing and request have the program's own.
	name    string
	listing turns.Listing
	request turns.Request
	// blockTime is how long the latest block took, or 0 once isMissing.
	blockTime time.Duration
	counts    map[string]float64
	rounds    map[string][]float64
	// isMissing says that the case was skipped or has failed.
	isMissing bool
}

// send runs one block and returns its values by unit, or nil if the case is missing.
func (c *caseInstance) send(request turns.Request) (map[string]float64, error) {
	if c.isMissing {
		c.blockTime = 0
		return nil, nil
	}
	var reply turns.Reply
	start := time.Now()
	if err := c.side.exchange(&request, &reply); errors.Is(err, errCrashed) {
		c.isMissing, c.blockTime = true, 0
		return nil, nil
	} else if err != nil {
		failure := c.side.fail(fmt.Errorf("in the case %q, %w", c.name, err))
		failure.hadNeighbour = !errors.Is(err, errTimeout)
		return nil, failure
	}
	c.blockTime = time.Since(start)
	switch ns := reply.Values[bench.Nanoseconds]; {
	case ns < 0:
		reply.Error = fmt.Sprintf("it answered with a negative time, %g ns", ns)
	case len(reply.Values) > 0 && c.side.connectionIndexes[c.name] < c.side.connectionCount:
		reply.Error = duplicateNameReason
	case ns > 0:
		c.blockTime = time.Duration(min(max(ns*float64(request.Calls), 1), float64(time.Hour)))
	}
	if reply.Skip != "" || reply.Error != "" || len(reply.Values) == 0 {
		reason := cmp.Or(reply.Error, reply.Skip, "it answered with no values")
		c.side.own.Missing = append(c.side.own.Missing, bench.Missing{Name: c.name, Failed: reason != reply.Skip, Reason: reason})
		c.isMissing, c.blockTime = true, 0
		return nil, nil
	}
	return reply.Values, nil
}

// record adds the instance's results to its process's outcome.
func (c *caseInstance) record(isInterleaved bool, methodReason string) {
	if c.isMissing {
		return
	}
	for unit, count := range c.counts {
		if metric, _ := c.describe(c.name, unit); metric.Exact || c.rounds[unit] == nil {
			c.rounds[unit] = []float64{count}
		}
	}
	outcome := c.side.own
	for _, unit := range slices.Sorted(maps.Keys(c.rounds)) {
		values := c.rounds[unit]
		metric, scale := c.describe(c.name, unit)
		if _, hasTime := c.rounds[bench.Nanoseconds]; hasTime && unit != bench.Nanoseconds && metric.Key == (bench.Key{Name: c.name, Unit: bench.Nanoseconds}) {
			metric, scale = c.describe(c.name+" ("+unit+")", unit) // as for a Go result line with a second time
		}
		switch {
		case metric.Exact:
			// A stray allocation by the runtime can only add to a count.
			values = []float64{slices.Min(values)}
		case !isInterleaved:
			// Such values are compared by their median, which would hide a cost in few blocks.
			values = []float64{stat.Mean(values, nil)}
		}
		for i := range values {
			var isValid bool
			if values[i], isValid = bench.NormalizeValue(values[i] * scale); !isValid {
				c.side.failCase(c.name, fmt.Sprintf("its value in %q exceeds %g", unit, bench.MaxMagnitude))
				return
			}
		}
		outcome.Results = append(outcome.Results, bench.Result{Metric: metric, Values: values})
		outcome.interleaved[metric.Key], outcome.methodReasons[metric.Key] = isInterleaved, truncate(methodReason, 200)
	}
}

var countUnit = regexp.MustCompile(`-(calls|reads)/op$`)

func (c *caseInstance) describe(name, unit string) (bench.Metric, float64) {
	metric, scale := formats.Describe(name, unit)
	metric.Version = c.listing.Version
	if c.listing.Twin != "" {
		twin, _ := formats.Describe(c.listing.Twin, unit)
		metric.Twin = twin.Name
	}
	if countUnit.MatchString(unit) {
		metric.Exact, metric.Better = true, bench.LowerIsBetter
	}
	if better := bench.Direction(c.listing.Better); better == bench.LowerIsBetter || better == bench.HigherIsBetter {
		metric.Better = cmp.Or(metric.Better, better)
	}
	return metric, scale
}

// truncate cuts text to at most byteCount bytes.
func truncate(text string, byteCount int) string { return text[:min(len(text), byteCount)] }
