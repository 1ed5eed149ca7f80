#include <benchmark/benchmark.h>

unsigned checksum(const char *data, int size);

static void Sum(benchmark::State &state) {
    static const char data[1000] = {};
    for (auto _ : state) benchmark::DoNotOptimize(checksum(data, sizeof data));
}
BENCHMARK(Sum);
