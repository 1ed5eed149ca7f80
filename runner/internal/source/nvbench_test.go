package source

import (
	"strings"
	"testing"
)

func TestNVBenchFunctionIsFoundByRegisteredNameAndProgram(t *testing.T) {
	generateFile := func(body, name string) string {
		return "template <typename T> void run(nvbench::state& state, nvbench::type_list<T>) { " + body + "(); }\n" +
			"NVBENCH_BENCH_TYPES(run, NVBENCH_TYPE_AXES(types))\n  .set_type_axes_names({\"T\"})\n  .set_name(\"" + name + "\");\n"
	}
	index := NewIndex(map[string]string{
		"bench/reduce/sum.cu":  generateFile("reduce_sum", "base"),
		"bench/scan/sum.cu":    generateFile("scan_sum", "base"),
		"bench/sort/base.cuh":  generateFile("sort_keys", "base"),
		"bench/fill.cu":        generateFile("fill_values", "base"),
		"bench/conditional.cu": generateFile("join_tables", "inner join"),
		"bench/copy.cu":        "void copy(nvbench::state& state) { copy_values(); }\nNVBENCH_BENCH(copy);",
	})
	for benchmark, expectedCall := range map[string]string{
		"base Device=0 T=I8 [cub.bench.reduce.sum.base]":       "reduce_sum",
		"base Device=0 T=I8 [cub.bench.scan.sum.base] (batch)": "scan_sum",
		"base Device=0 [cub.bench.sort.keys.base]":             "sort_keys",
		"base [fill]":                        "fill_values",
		"inner join Device=0 N=2^8 [JOIN]":   "join_tables",
		"copy Device=0 [copy_bench]":         "copy_values",
		"base Device=0 [cub.bench.other.op]": "",
	} {
		text := index.Text(benchmark)
		if (text == "") != (expectedCall == "") || !strings.Contains(text, expectedCall) || strings.Contains(text, "\n") {
			t.Errorf("%s: expected only the function that calls %q, got %q", benchmark, expectedCall, text)
		}
	}
}
