package web

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
)

// Charts are drawn in a square of 100 by 100, which the page stretches to any
// size. Text is placed by percentages, so it keeps its shape.

// An axis maps values to heights, from 0 at the top to 100.
type axis struct{ low, high float64 }

// fit returns an axis that holds the values with a margin. It spans at least 2%
// of their size, so that a steady series looks steady.
func fit(values []float64) axis {
	low, high := slices.Min(values), slices.Max(values)
	margin := max((high-low)*0.08, (0.02*math.Abs(high)-(high-low))/2)
	if margin == 0 {
		margin = 1
	}
	if low >= 0 {
		return axis{max(low-margin, -margin/8), high + margin}
	}
	return axis{low - margin, high + margin}
}

func (a axis) at(value float64) float64 {
	return min(100, max(0, 100*(a.high-value)/(a.high-a.low)))
}

type tick struct {
	At    float64
	Label string
}

// ticks returns a few round values.
func (a axis) ticks(unit string) (ticks []tick) {
	const most = 7
	least := (a.high - a.low) / most
	step := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{2, 2.5, 2} {
		if step < least {
			step *= factor
		}
	}
	for i := range most + 1 {
		if value := (math.Ceil(a.low/step) + float64(i)) * step; value <= a.high {
			ticks = append(ticks, tick{a.at(value), tickLabel(value, unit)})
		}
	}
	return ticks
}

// tickLabel leaves out every unit but time, as others may be long.
func tickLabel(value float64, unit string) string {
	switch {
	case unit == bench.Nanoseconds:
		return bench.FormatValue(value, unit)
	case math.Abs(value) >= 1e7:
		return strconv.FormatFloat(value, 'g', 4, 64)
	}
	return bench.FormatValue(value, "")
}

// path is the data of an SVG path.
type path []byte

func (p *path) to(command byte, x, y float64) {
	*p = strconv.AppendFloat(append(*p, command), math.Round(x*100)/100, 'f', -1, 64)
	*p = strconv.AppendFloat(append(*p, ' '), math.Round(y*100)/100, 'f', -1, 64)
}

// extend continues the line, or starts it.
func (p *path) extend(x, y float64) {
	if len(*p) == 0 {
		p.to('M', x, y)
	}
	p.to('L', x, y)
}

func (p path) String() string { return string(p) }

// spread places item i of n. Runs are spaced evenly, not by time, so that a busy
// day and a quiet month are both legible.
func spread(i, n int) float64 { return 100 * (float64(i) + 0.5) / float64(n) }

func sparkline(values []float64) (line path) {
	if len(values) == 0 {
		return nil
	}
	// A span of 10% or more keeps noise from looking like a step.
	middle := median(values)
	y := fit(append([]float64{middle * 0.95, middle * 1.05}, values...))
	for i, value := range values {
		line.extend(spread(i, len(values)), y.at(value))
	}
	return line
}

type historyChart struct {
	Line, Band, Twin, Dots, Commits path
	Values, Dates                   []tick
	Marks                           []placedMark
}

type placedMark struct {
	At float64
	findingRow
}

// maxDots is the most points that are each drawn as a dot.
const maxDots = 130

func drawHistory(points []point, marks []mark, unit string) (c historyChart) {
	y, n := fit(heights(points)), len(points)
	for i, p := range points {
		x := spread(i, n)
		c.Line.extend(x, y.at(p.Value))
		c.Band.extend(x, y.at(p.High))
		if p.Twin != nil {
			c.Twin.extend(x, y.at(*p.Twin))
		}
		if n <= maxDots {
			c.Dots.to('M', x, y.at(p.Value))
			c.Dots = append(c.Dots, "h0"...)
		}
		if p.Commit != "" && (i == 0 || p.Commit != points[i-1].Commit) {
			c.Commits.to('M', x, 100)
			c.Commits = append(c.Commits, "v-2"...)
		}
	}
	for i, p := range slices.Backward(points) {
		c.Band.extend(spread(i, n), y.at(p.Low))
	}
	c.Values = y.ticks(unit)
	for _, i := range slices.Compact([]int{0, n / 4, n / 2, 3 * n / 4, n - 1}) {
		c.Dates = append(c.Dates, tick{spread(i, n), points[i].Time.Format(time.DateOnly)})
	}
	for _, m := range marks {
		c.Marks = append(c.Marks, placedMark{spread(m.Index, n), m.Finding})
	}
	return c
}

// heights are what a history's axis must hold. One very wide interval is cut off
// rather than let it flatten the rest.
func heights(points []point) (values []float64) {
	widths := make([]float64, len(points))
	for i, p := range points {
		widths[i] = p.High - p.Low
	}
	reach := 2 * median(widths)
	for _, p := range points {
		values = append(values, p.Value, max(p.Low, p.Value-reach), min(p.High, p.Value+reach))
		if p.Twin != nil {
			values = append(values, *p.Twin)
		}
	}
	return values
}

// pairsChart has a column for each pair, with both sides' levels.
type pairsChart struct {
	Pairs  []placedPair
	Values []tick
}

type placedPair struct {
	pair
	X, BaseY, HeadY float64
}

func drawPairs(pairs []pair, unit string) (c pairsChart) {
	var values []float64
	for _, p := range pairs {
		values = append(values, p.Base, p.Head)
	}
	y := fit(values)
	for i, p := range pairs {
		c.Pairs = append(c.Pairs, placedPair{p, spread(i, len(pairs)), y.at(p.Base), y.at(p.Head)})
	}
	c.Values = y.ticks(unit)
	return c
}
