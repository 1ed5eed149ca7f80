#include <benchmark/benchmark.h>

#include <cstdlib>
#include <string>

// $MODE is "empty" to register nothing, or "filter" to ignore the command line's filter.
int main(int argc, char** argv) {
  const std::string mode = std::getenv("MODE") ? std::getenv("MODE") : "";
  benchmark::Initialize(&argc, argv);
  if (mode != "empty") {
    benchmark::RegisterBenchmark("Registered", [](benchmark::State& state) {
      for (auto _ : state) state.SetIterationTime(3e-4);
    })->UseManualTime();
  }
  if (mode == "filter") benchmark::SetBenchmarkFilter("Registered");
  benchmark::RunSpecifiedBenchmarks();
}
