package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// asvSeries is how many series asv is given; all would take it minutes.
const asvSeries = 100

const asvScript = `import json, sys
from asv.step_detect import detect_steps
for line in open(sys.argv[1]):
    print([step[0] for step in detect_steps(json.loads(line)["values"])[1:]])
`

func (t *trial) detect() error {
	all, err := t.timeDetect(t.series, t.nights)
	if err != nil {
		return err
	}
	t.record("`detect`: every series", "%v", all)
	replay, err := t.time(nil, t.perfbot, "detect", "--replay", "series.jsonl")
	if err != nil {
		return err
	}
	t.record("`detect --replay`: every series", "%v", replay)
	long, err := t.timeDetect(1, t.values)
	if err != nil {
		return err
	}
	t.record("`detect`: one long series", "%d values: %v (%d ns a value)", t.values, long, long.Wall.Nanoseconds()/int64(t.values))
	if t.size == usual {
		return t.besideASV()
	}
	return nil
}

// timeDetect leaves its input in series.jsonl.
func (t *trial) timeDetect(series, length int) (usage, error) {
	if err := t.writeSeries(series, length); err != nil {
		return usage{}, err
	}
	var out bytes.Buffer
	cost, err := t.time(&out, t.perfbot, "detect", "series.jsonl")
	if lines := bytes.Count(out.Bytes(), []byte("\n")); err == nil && lines != series {
		err = fmt.Errorf("detect answered for %d of %d series", lines, series)
	}
	return cost, err
}

func (t *trial) besideASV() error {
	asv, err := exec.LookPath("asv")
	if errors.Is(err, exec.ErrNotFound) {
		slog.Warn("asv is not on PATH, so its row is left out")
		return nil
	} else if err != nil {
		return err
	}
	if asv, err = filepath.EvalSymlinks(asv); err != nil {
		return err
	}
	own, err := t.timeDetect(asvSeries, t.nights)
	if err != nil {
		return err
	}
	// asv has no command for this, so the Python of its environment calls it.
	peer, err := t.time(nil, filepath.Join(filepath.Dir(asv), "python"), "-c", asvScript, "series.jsonl")
	if err != nil {
		return err
	}
	t.record(fmt.Sprintf("`detect`: %d series", asvSeries), "%v", own)
	t.record("asv's `detect_steps`: the same", "%v (%.0f× the time, %.0f× the CPU time)", peer, float64(peer.Wall)/float64(own.Wall), float64(peer.CPU)/float64(own.CPU))
	return nil
}

func (t *trial) writeSeries(series, length int) error {
	file, err := os.Create(t.path("series.jsonl"))
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	for i := range series {
		line := fmt.Appendf(nil, `{"name":"series %d","lower_is_better":true,"values":[`, i)
		for _, value := range steppedSeries(length, uint64(i)) {
			line = append(strconv.AppendFloat(line, value, 'f', -1, 64), ',')
		}
		fmt.Fprintf(w, "%s]}\n", line[:len(line)-1])
	}
	return errors.Join(w.Flush(), file.Close())
}

// steppedSeries has 1% of noise, and a step of up to 20% about every 300 values.
func steppedSeries(length int, seed uint64) []float64 {
	random := rand.New(rand.NewPCG(seed, 3))
	values, level := make([]float64, length), 1000.0
	for i := range values {
		if random.IntN(300) == 0 {
			level = 900 + 200*random.Float64()
		}
		values[i] = level * (1 + 0.01*random.NormFloat64())
	}
	return values
}
