#include <benchmark/benchmark.h>

static void Steady(benchmark::State &state) {
    unsigned value = 1;
    for (auto _ : state)
        for (int i = 0; i < 1000; i++) benchmark::DoNotOptimize(value *= 31);
}
BENCHMARK(Steady);
