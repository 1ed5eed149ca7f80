package formats

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkRead reads about 8 MB of each format. Rows repeat with "@" as their number.
func BenchmarkRead(b *testing.B) {
	const goLine = "BenchmarkCopy/size=@-8 \t 247633\t 95.22 ns/op\t 672.13 MB/s\t 0 B/op\t 0 allocs/op\n"
	values := strings.Repeat("2.0023000007511655e-07, ", 59) + "2e-07"
	for _, format := range []struct{ name, head, row, between, tail string }{
		{"go", "pkg: p\n", strings.Repeat(goLine, 10), "", ""},
		{"gojson", "", strings.Repeat(fmt.Sprintf(`{"Time":"2024-03-01T12:00:00.123456789Z","Action":"output","Package":"p","Output":%q}`+"\n", goLine), 10), "", ""},
		{"pyperf", `{"benchmarks": [`, `{"metadata": {"name": "b@"}, "runs": [{"values": [` + values + `]}]}`, ",", "]}"},
		{"pytest", `{"machine_info": {}, "benchmarks": [`, `{"fullname": "b@", "stats": {"rounds": 60, "data": [` + values + `]}}`, ",", "]}"},
		{"hyperfine", `{"results": [`, `{"command": "b@", "mean": 1, "times": [` + values + `]}`, ",", "]}"},
		{"asv", `{"commit_hash": "", "result_columns": ["result", "samples"], "results": {`, `"time_@": [[1], [[` + values + `]]]`, ",", "}}"},
		{"gbench", `{"context": {}, "benchmarks": [`, strings.ReplaceAll(`{|"name": "BM_@",|"family_index": 0,|"per_family_instance_index": 0,|"run_name": "BM_@",|`+
			`"run_type": "iteration",|"repetitions": 1,|"repetition_index": 0,|"threads": 1,|"iterations": 987383,|`+
			`"real_time": 2.7743110829343672e-02,|"cpu_time": 2.7711557723801204e-02,|"time_unit": "us"}`, "|", "\n      "), ",", "]}"},
		{"nvbench", `{"benchmarks": [{"name": "b", "states": [`, `{"name": "N=@", "summaries": [` + strings.Repeat(`{"tag": "nv/cold/walltime", "description": "Walltime used", `+
			`"data": [{"name": "value", "type": "float64", "value": "0.0064894845"}]}, `, 10) + `{"tag": "nv/cold/time/gpu/mean", "data": [{"name": "value", "value": "1"}]}]}`, ",", "]}]}"},
		{"datajs", `window.BENCHMARK_DATA = {"lastUpdate": 1, "entries": {"s": [`, `{"date": @, "benches": [` + strings.ReplaceAll(strings.Repeat(`{|"name": "BenchmarkCopy",|`+
			`"value": 95.22,|"unit": "ns/op",|"extra": "247633 times\n4 procs"},`, 20), "|", "\n            ") + `{"name": "b", "value": 1, "unit": "s"}]}`, ",", "]}}"},
		{"custom", "[", "{\n    \"name\": \"tests::benchmark_@\",\n    \"unit\": \"ns\",\n    \"value\": 3247.5,\n    \"range\": \"3\"\n  }", ",\n  ", "]"},
		{"bmf", "{", `"tests::benchmark_@": {"latency": {"value": 3247.5, "lower_value": 3044.25, "upper_value": 3444.25}}`, ",\n  ", "}"},
	} {
		b.Run(format.name, func(b *testing.B) {
			rows := make([]string, 8<<20/len(format.row))
			for i := range rows {
				rows[i] = strings.ReplaceAll(format.row, "@", fmt.Sprint(i))
			}
			text := format.head + strings.Join(rows, format.between) + format.tail
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Read(strings.NewReader(text)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
