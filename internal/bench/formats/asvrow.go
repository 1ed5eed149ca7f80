package formats

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
)

// asvRow is one benchmark. Results and Samples run over the product of Params,
// the last parameter fastest. A null result is a failure and NaN a skip.
type asvRow struct {
	Results asvResults `json:"result"`
	Samples []numbers  `json:"samples"`
	Params  [][]label  `json:"params"`
	Version label      `json:"-"`
}

// asvResults may be a lone value, as version 1 writes for no parameters.
type asvResults []number

func (l *asvResults) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if kind := decoder.PeekKind(); kind == '[' || kind == 'n' {
		return json.UnmarshalDecode(decoder, (*[]number)(l))
	}
	*l = make(asvResults, 1)
	return json.UnmarshalDecode(decoder, &(*l)[0])
}

// asvColumns decodes an array into the row's fields. Columns at its end may be
// left out.
type asvColumns struct {
	names []string
	row   *asvRow
}

func (c *asvColumns) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	_, err := decoder.ReadToken()
	for i := 0; err == nil && decoder.PeekKind() != ']'; i++ {
		if i >= len(c.names) {
			return errors.New("more values than result_columns names")
		}
		switch c.names[i] {
		case "result":
			err = json.UnmarshalDecode(decoder, &c.row.Results)
		case "samples":
			err = json.UnmarshalDecode(decoder, &c.row.Samples)
		case "params":
			err = json.UnmarshalDecode(decoder, &c.row.Params)
		case "version":
			err = json.UnmarshalDecode(decoder, &c.row.Version)
		default:
			err = decoder.SkipValue()
		}
	}
	if err == nil {
		_, err = decoder.ReadToken()
	}
	return err
}

func decodeASVRow(text jsontext.Value, columns []string) (row asvRow, err error) {
	switch {
	case text.Kind() == '{':
		err = json.Unmarshal(text, &row)
	case text.Kind() == '[' && columns != nil:
		err = json.Unmarshal(text, &asvColumns{columns, &row})
	default:
		err = json.Unmarshal(text, &row.Results)
	}
	return row, err
}

func (r asvRow) addTo(c *collector, benchmark, environment, statedUnit string) {
	if len(r.Results) == 0 {
		c.fail(benchmark+environment, "failed in asv")
		return
	}
	if !r.fitsParams() {
		c.fail(benchmark+environment, "the number of results differs from the number of parameter combinations")
		return
	}
	for _, values := range r.Params {
		normalizeASVParameters(values)
	}
	unit, isMemory := asvUnit(benchmark, statedUnit)
	for i, result := range r.Results {
		switch name := benchmark + r.arguments(i) + environment; {
		case !result.present:
			c.fail(name, "failed in asv")
		case math.IsNaN(result.value):
			c.skip(name, "skipped in asv")
		default:
			s := c.add(name, unit, r.values(i)...)
			s.Version = string(r.Version)
			if isMemory {
				s.Better = bench.LowerIsBetter
			}
		}
	}
}

func (r asvRow) values(i int) []float64 {
	if len(r.Samples) == len(r.Results) && len(r.Samples[i]) > 0 {
		return r.Samples[i]
	}
	return []float64{r.Results[i].value}
}

func (r asvRow) fitsParams() bool {
	combinations := 1
	for _, values := range r.Params {
		if combinations *= len(values); combinations > len(r.Results) {
			return false
		}
	}
	return combinations == len(r.Results)
}

// pythonAddress is the part of an object's repr that differs in each process.
var pythonAddress = regexp.MustCompile(` at 0x[0-9a-fA-F]+>`)

// normalizeASVParameters removes addresses from the values of one parameter, in place,
// and appends " (0)", " (1)"... to values that are then equal. asv_runner does the
// same, so a benchmark has one name in files from every asv version.
func normalizeASVParameters(values []label) {
	totalCounts, seenCounts := map[label]int{}, map[label]int{}
	for i, value := range values {
		values[i] = label(clampName(pythonAddress.ReplaceAllLiteralString(string(value), ">")))
		totalCounts[values[i]]++
	}
	for i, value := range values {
		if totalCounts[value] > 1 {
			values[i] = label(qualify(string(value), strconv.Itoa(seenCounts[value])))
			seenCounts[value]++
		}
	}
}

// arguments spells the parameters of the i-th result as asv does: "(100, 'fp8')".
func (r asvRow) arguments(i int) string {
	if len(r.Params) == 0 {
		return ""
	}
	arguments := make([]string, len(r.Params))
	for p, values := range slices.Backward(r.Params) {
		arguments[p], i = string(values[i%len(values)]), i/len(values)
	}
	return "(" + strings.Join(arguments, ", ") + ")"
}
