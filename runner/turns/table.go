package turns

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

const (
	tableBlocks = 21
	// tableTimePerCase cuts short the blocks of a slow case, such as a compilation.
	tableTimePerCase = time.Second
)

// row is what a run without perfbot has learnt of one case.
type row struct {
	Case
	ns    []float64
	spent time.Duration
	last  Reply
}

func (s Suite) printTable(p *player, out io.Writer) error {
	wanted, err := s.Wanted()
	if err != nil {
		return err
	}
	rows := map[string]*row{}
	isTwin := map[string]bool{}
	for _, c := range wanted {
		rows[c.Name] = &row{Case: c}
		if c.Twin != "" {
			rows[c.Twin] = &row{Case: p.cases[c.Twin].Case}
			isTwin[c.Twin] = true
		}
	}
	measureRows(p, slices.Collect(maps.Values(rows)))

	for _, key := range slices.Sorted(maps.Keys(s.Facts)) {
		fmt.Fprintf(out, "%s: %s\n", key, s.Facts[key])
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "case\t       median ns\t         twin ns\t     overhead ns\tnotes")
	var failures []error
	for _, c := range wanted {
		if r := rows[c.Name]; !isTwin[c.Name] || c.Twin != "" || r.last.Values == nil {
			fmt.Fprintln(table, r.format(rows[c.Twin]))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		if text := rows[name].last.Error; text != "" {
			failures = append(failures, fmt.Errorf("%s: %s", name, text))
		}
	}
	return errors.Join(append(failures, table.Flush())...)
}

// measureRows interleaves the cases, so that a slow spell of the machine does
// not fall on one of them alone.
func measureRows(p *player, rows []*row) {
	for _, r := range rows {
		r.warmUp(p)
	}
	for range tableBlocks {
		rand.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		for _, r := range rows {
			if r.spent > tableTimePerCase {
				continue
			}
			start := time.Now()
			if values := p.take(Request{Case: r.Name, Calls: r.Calls}).Values; values != nil {
				r.ns = append(r.ns, values["ns"])
			}
			r.spent += time.Since(start)
		}
	}
	for _, r := range rows {
		r.last = p.take(Request{Case: r.Name, Calls: r.Calls, Counts: true})
	}
}

// warmUp sets the case up and, if it has no block size, doubles one until a
// block lasts most of a millisecond.
func (r *row) warmUp(p *player) {
	p.take(Request{Case: r.Name, Calls: max(r.Calls, 1)})
	if r.Calls > 0 {
		return
	}
	for r.Calls = 1; r.Calls < 1<<24; r.Calls *= 2 {
		values := p.take(Request{Case: r.Name, Calls: r.Calls}).Values
		if values == nil || values["ns"]*float64(r.Calls) > 0.7e6 {
			return
		}
	}
}

func (r *row) median() float64 {
	slices.Sort(r.ns)
	return (r.ns[(len(r.ns)-1)/2] + r.ns[len(r.ns)/2]) / 2
}

func (r *row) format(twin *row) string {
	switch {
	case r.last.Skip != "":
		return r.Name + "\t\t\t\tskipped: " + r.last.Skip
	case r.last.Values == nil:
		return r.Name + "\t\t\t\tfailed"
	}
	versus := "\t"
	if twin != nil && twin.last.Values != nil {
		versus = fmt.Sprintf("%16.1f\t%+16.1f", twin.median(), r.median()-twin.median())
	}
	var notes []string
	for _, unit := range slices.Sorted(maps.Keys(r.last.Values)) {
		value := r.last.Values[unit]
		if strings.HasSuffix(unit, "/s") {
			value = 1e9 / r.median()
		}
		if unit != "ns" {
			notes = append(notes, fmt.Sprintf("%.0f %s", value, unit))
		}
	}
	return fmt.Sprintf("%s\t%16.1f\t%s\t%s", r.Name, r.median(), versus, strings.Join(notes, ", "))
}
