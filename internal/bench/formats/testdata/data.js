window.BENCHMARK_DATA = {
  "lastUpdate": 1709467200000,
  "entries": {
    "Go": [
      {"commit": {"id": "aaaaaaa"}, "date": 1709294400000, "tool": "go", "benches": [
        {"name": "BenchmarkA", "value": 4e-06, "unit": "ns/op\t 16 B/op", "extra": "9 times\n4 procs"},
        {"name": "BenchmarkA - ns/op", "value": 4e-06, "unit": "ns/op", "extra": "9 times\n4 procs"},
        {"name": "BenchmarkA - B/op", "value": 16, "unit": "B/op", "extra": "9 times\n4 procs"}]},
      {"commit": {"id": "ccccccc", "timestamp": "2024-03-02T01:00:00+01:00"}, "date": 1709467200000, "tool": "go", "benches": [
        {"name": "BenchmarkA", "value": 2, "unit": "us/op\t 16 B/op", "extra": "9 times\n4 procs"}]}
    ],
    "Own": [
      {"commit": {"id": "bbbbbbb"}, "date": 1709380800000, "tool": "customSmallerIsBetter", "benches": [
        {"name": "Load", "value": 50, "unit": "Percent"},
        {"name": "Serve", "value": 70, "unit": "req/s"}]}
    ]
  }
};
