package exchange

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/perfbot/perfbot/internal/detect/history"
)

// maxSeriesLine holds ten million values.
const maxSeriesLine = 256 << 20

// Detector finds the changes in exported series.
type Detector struct {
	// Replay adds the alerts that the nightly rule would have raised.
	Replay    bool
	Threshold float64
}

type detection struct {
	Name    string          `json:"name"`
	Unit    string          `json:"unit,omitempty"`
	Changes []int           `json:"changes"`
	Alerts  []history.Alert `json:"alerts,omitzero"`
	err     error
}

// Detect writes a line for each line of r, or nothing if one is bad.
func (d Detector) Detect(w io.Writer, r io.Reader) error {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(make([]byte, 1<<20), maxSeriesLine)
	lines.Split(scanLongLines())
	var workers errgroup.Group
	workers.SetLimit(2 * runtime.GOMAXPROCS(0))
	var results []*detection
	for number := 1; lines.Scan(); number++ {
		line := bytes.Clone(bytes.TrimSpace(lines.Bytes()))
		if len(line) == 0 {
			continue
		}
		result := &detection{}
		results = append(results, result)
		workers.Go(func() error {
			if err := d.detect(line, result); err != nil {
				result.err = fmt.Errorf("line %d: %w", number, err)
			}
			return result.err
		})
	}
	if workers.Wait() != nil {
		return results[slices.IndexFunc(results, func(r *detection) bool { return r.err != nil })].err
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a line is longer than the limit of %d MiB", maxSeriesLine>>20)
	} else if lines.Err() != nil {
		return lines.Err()
	}
	return WriteLines(w, nil, results, func(r *detection) (*detection, error) { return r, nil })
}

// scanLongLines is bufio.ScanLines, which alone would search a line from its start
// after every read of 4 KiB, and so take quadratic time.
func scanLongLines() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	}
}

func (d Detector) detect(line []byte, result *detection) error {
	var series struct {
		Name          *string        `json:"name"`
		Unit          any            `json:"unit"`
		LowerIsBetter *bool          `json:"lower_is_better"`
		Values        jsontext.Value `json:"values"`
	}
	if err := json.Unmarshal(line, &series, json.MatchCaseInsensitiveNames(true)); err != nil {
		return err
	}
	if series.Name == nil || series.Values.Kind() != '[' {
		return errors.New(`a series needs a "name" and a list of "values", as perfbot export writes them`)
	}
	// Decoding would turn a null into 0, which is a step.
	if bytes.Contains(series.Values, []byte("null")) {
		return errors.New(`"values" holds a null; leave out the runs that gave no value`)
	}
	var values []float64
	if err := json.Unmarshal(series.Values, &values); err != nil {
		return fmt.Errorf(`"values": %w`, err)
	}
	result.Unit, _ = series.Unit.(string)
	result.Name, result.Changes = *series.Name, history.Changes(values)
	if !d.Replay {
		return nil
	}
	result.Alerts = []history.Alert{}
	if series.LowerIsBetter == nil {
		slog.Warn("no alerts for a series whose lower_is_better is unknown", "name", result.Name)
		return nil
	}
	result.Alerts = append(result.Alerts, history.Alerts(values, *series.LowerIsBetter, d.Threshold)...)
	return nil
}
