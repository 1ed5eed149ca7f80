package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

// A format's document has a row for each benchmark. In its text "@" stands for
// the benchmark's number, "#" for a measured value and "|" for a new line.
type format struct{ name, head, row, between, tail string }

const goLine = "BenchmarkCopy/size=@-8 \t 247633\t # ns/op\t # MB/s\t 0 B/op\t 0 allocs/op\n"

var samples = strings.Repeat("#e-09, ", 59) + "#e-09"

var goFormat = format{"Go text", "pkg: example.com/binding\n", goLine, "", ""}

var formats = []format{
	goFormat,
	{"`go test -json`", "", fmt.Sprintf(`{"Time":"2024-03-01T12:00:00.123456789Z","Action":"output","Package":"example.com/binding","Output":%q}`+"\n", goLine), "", ""},
	{"pyperf", `{"benchmarks": [`, `{"metadata": {"name": "copy_@"}, "runs": [{"values": [` + samples + `]}]}`, ",", "]}"},
	{"pytest-benchmark", `{"machine_info": {}, "benchmarks": [`, `{|"fullname": "test_copy[@]",|"stats": {"rounds": 60, "data": [` + samples + `]}}`, ",", "]}"},
	{"hyperfine", `{"results": [`, `{|"command": "copy @",|"mean": #e-09,|"times": [` + samples + `]}`, ",", "]}"},
	{"asv", `{"commit_hash": "", "result_columns": ["result", "samples"], "results": {`, `"copy.time_@": [[#e-09], [[` + samples + `]]]`, ",", "}}"},
	{"Google Benchmark", `{"context": {}, "benchmarks": [`, `{|"name": "BM_Copy/@",|"family_index": 0,|"per_family_instance_index": @,|"run_name": "BM_Copy/@",|` +
		`"run_type": "iteration",|"repetitions": 1,|"repetition_index": 0,|"threads": 1,|"iterations": 987383,|"real_time": #,|"cpu_time": #,|"time_unit": "ns"|}`, ",", "]}"},
	{"NVBench", `{"benchmarks": [{"name": "copy", "states": [`, `{|"name": "N=@",|"summaries": [` +
		strings.Repeat(`{|"tag": "nv/cold/walltime",|"description": "Walltime used",|"data": [{|"name": "value",|"type": "float64",|"value": "#e-09"}]}, `, 10) +
		`{|"tag": "nv/cold/time/gpu/mean",|"data": [{"name": "value", "value": "#e-09"}]}]}`, ",", "]}]}"},
	{"github-action-benchmark", "[", `{|"name": "tests::benchmark_@",|"unit": "ns",|"value": #,|"range": "3",|"extra": "247633 iterations"|}`, ",", "]"},
	{"Bencher", "{", `|"tests::benchmark_@": {|"latency": {|"value": #,|"lower_value": #,|"upper_value": #|}|}`, ",", "}"},
}

// imports times a file of each format into an empty data folder.
func (t *trial) imports() error {
	if err := t.write("import.toml", `data_dir = "imported"`); err != nil {
		return err
	}
	t.record("`import`: the size of the file", "%s", megabytes(int64(t.fileBytes)))
	for _, f := range formats {
		bytes, err := f.write(t.path("results"), t.series, t.fileBytes)
		if err != nil {
			return err
		}
		cost, err := medianOfThree(func() (usage, error) {
			cost, err := t.time(nil, t.perfbot, "import", "results", "--suite", suiteName, "--config", "import.toml")
			return cost, errors.Join(err, os.RemoveAll(t.path("imported")))
		})
		if err != nil {
			return err
		}
		t.record("`import`: "+f.name, "%v (%.0f MB/s)", cost, float64(bytes)/1e6/cost.Wall.Seconds())
		if f == goFormat {
			if err := t.besideBenchstat(cost); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *trial) besideBenchstat(own usage) error {
	benchstat, err := exec.LookPath("benchstat")
	if errors.Is(err, exec.ErrNotFound) {
		slog.Warn("benchstat is not on PATH, so its row is left out")
		return nil
	} else if err != nil {
		return err
	}
	peer, err := medianOfThree(func() (usage, error) { return t.time(nil, benchstat, "results") })
	if err == nil {
		t.record("benchstat: the same file", "%v (%.1f× the time)", peer, float64(peer.Wall)/float64(own.Wall))
	}
	return err
}

// write repeats a document of so many series, with new values, until the file
// has about the size. It returns the exact size.
func (f format) write(path string, series, size int) (bytes int, err error) {
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	w := bufio.NewWriter(file)
	random := rand.New(rand.NewPCG(4, 4))
	// A Go line has four series, and a time with a few digits; JSON has them all.
	digits := -1
	if f.between == "" {
		series, digits = series/4, 2
	}
	for bytes < size {
		n, _ := io.WriteString(w, f.head) // Flush reports any error
		bytes += n
		for i := 0; i < series && bytes < size; i++ {
			row := w.AvailableBuffer()
			if i > 0 {
				row = append(row, f.between...)
			}
			n, _ = w.Write(f.appendRow(row, i, digits, random))
			bytes += n
		}
		n, _ = io.WriteString(w, f.tail+"\n")
		bytes += n
	}
	return bytes, errors.Join(w.Flush(), file.Close())
}

func (f format) appendRow(row []byte, benchmark, digits int, random *rand.Rand) []byte {
	for _, c := range []byte(f.row) {
		switch c {
		case '@':
			row = strconv.AppendInt(row, int64(benchmark), 10)
		case '#':
			row = strconv.AppendFloat(row, 95+random.Float64(), 'f', digits, 64)
		case '|':
			row = append(row, "\n      "...)
		default:
			row = append(row, c)
		}
	}
	return row
}
