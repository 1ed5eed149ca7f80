// Manual times and constant counters make the results independent of the machine.
#include <benchmark/benchmark.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

double GetSeconds();

static void Manual(benchmark::State& state) {
  for (auto _ : state) state.SetIterationTime(GetSeconds());
  state.SetBytesProcessed(state.iterations() * 100);
  state.counters["rows"] = 7;
  state.counters["gpu_us"] = 2;
  state.counters["ns/elem"] = 3;
  state.counters["ms"] = 4;
}
BENCHMARK(Manual)->UseManualTime()->Unit(benchmark::kMicrosecond);
BENCHMARK(Manual)->Name("copy<int[4]>{a|b}")->UseManualTime();
BENCHMARK(Manual)->Name("Fixed")->UseManualTime()->Iterations(3)->Repetitions(2);
BENCHMARK(Manual)->Name("WarmUp")->UseManualTime()->MinWarmUpTime(0.001);
BENCHMARK(Manual)->Name("Threads")->UseManualTime()->Threads(2);

static void Long(benchmark::State& state) {
  for (auto _ : state) state.SetIterationTime(2);
}
BENCHMARK(Long)->UseManualTime();

static void StartsThread(benchmark::State& state) {
  for (auto _ : state) {
    std::thread([] {
      for (int i = 0; i < 3000000; i++) benchmark::DoNotOptimize(i);
    }).join();
  }
}
BENCHMARK(StartsThread)->UseRealTime();

struct Fixture : benchmark::Fixture {
  double seconds = 0;
  void SetUp(const benchmark::State&) override { seconds = 2e-4; }
};
BENCHMARK_DEFINE_F(Fixture, Case)(benchmark::State& state) {
  for (auto _ : state) state.SetIterationTime(seconds);
}
BENCHMARK_REGISTER_F(Fixture, Case)->UseManualTime();

static void Fails(benchmark::State& state) { state.SkipWithError("no input file"); }
BENCHMARK(Fails);
static void Skips(benchmark::State& state) { state.SkipWithMessage("no GPU"); }
BENCHMARK(Skips);
static void Crashes(benchmark::State&) { std::abort(); }
BENCHMARK(Crashes);

// Writes the address of the project's shared library and its path to $NOTES/loaded.
static void Loaded(benchmark::State& state) {
  Dl_info library;
  dladdr(dlsym(RTLD_DEFAULT, "_Z10GetSecondsv"), &library);
  static FILE* notes = std::fopen((std::string(std::getenv("NOTES")) + "/loaded").c_str(), "a");
  static int written = std::fprintf(notes, "%p:%s\n", library.dli_fbase, library.dli_fname);
  std::fflush(notes);
  for (auto _ : state) state.SetIterationTime(written > 0 ? 1e-4 : 0);
}
BENCHMARK(Loaded)->UseManualTime();
