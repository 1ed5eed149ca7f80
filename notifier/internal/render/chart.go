package render

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
)

const (
	maxPoints = 60
	maxLabels = 20
	// The colour reads on both of GitHub's themes.
	chartConfig = `%%{init: {"xyChart": {"width": 800, "height": 270, "xAxis": {"labelFontSize": 12, "titleFontSize": 13}, "yAxis": {"labelFontSize": 12, "titleFontSize": 13}}, "themeVariables": {"xyChart": {"plotColorPalette": "#e5534b"}}}}%%`
)

// chart draws a series' history, or nothing if it is too short to show a shape.
// Mermaid takes only plain decimals, and cannot escape a quote, so the
// benchmark's name stays outside.
func (r Renderer) chart(c finding.Change, culprit string) string {
	points := slices.DeleteFunc(slices.Clone(c.History), func(p bench.Point) bool { return math.IsNaN(p.Value) || math.IsInf(p.Value, 0) })
	points = points[max(0, len(points)-maxPoints):]
	if len(points) < 3 {
		return ""
	}
	unit, by := scale(points[len(points)-1].Value, r.unit(c.Unit))
	low, high := math.Inf(1), math.Inf(-1)
	values := make([]string, len(points))
	for i, p := range points {
		low, high, values[i] = min(low, p.Value/by), max(high, p.Value/by), decimal(p.Value/by)
	}
	margin := max((high-low)/5, math.Abs(high)/100)
	if margin == 0 {
		margin = 1
	}
	return fence("mermaid", fmt.Sprintf("%s\nxychart-beta\n  x-axis %s\n  y-axis \"%s\" %s --> %s\n  line [%s]",
		chartConfig, runAxis(points, culprit), unit,
		decimal(max(low-margin, min(low, 0))), decimal(high+margin), strings.Join(values, ", ")))
}

// runAxis numbers the runs from the culprit's, or else from the last. Commits
// would not do as labels: nights repeat them, and Mermaid merges equal labels.
func runAxis(points []bench.Point, culprit string) string {
	zero := slices.IndexFunc(points, func(p bench.Point) bool { return p.Commit == culprit })
	if zero < 0 {
		zero = len(points) - 1
	}
	title := fmt.Sprintf(`"runs, counted from %s"`, shortSHA(points[zero].Commit))
	// A range thins out its own labels, but puts fractions on a short axis.
	if len(points) > maxLabels {
		return fmt.Sprintf("%s %d --> %d", title, -zero, len(points)-1-zero)
	}
	labels := make([]string, len(points))
	for i := range points {
		labels[i] = fmt.Sprintf(`"%d"`, i-zero)
	}
	return fmt.Sprintf("%s [%s]", title, strings.Join(labels, ", "))
}

// decimal keeps five digits and writes no exponent.
func decimal(value float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 5, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
