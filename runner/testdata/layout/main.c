// Imitates a version of Google Benchmark that the hook does not support. Each
// "time" is a function's offset in its page plus 4096, so it depends on layout alone.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

int Static(int x);
uintptr_t GetSharedAddress(void);
volatile int initialized_data = 1, zeroed_data;

int main(int argc, char** argv) {
  const char* names[] = {"static", "shared"};
  const uintptr_t addresses[] = {(uintptr_t)Static, GetSharedAddress()};
  initialized_data = zeroed_data = argc;  // both must stay writable in every layout
  for (int i = 1; i < argc; i++) {
    if (strstr(argv[i], "benchmark_list_tests")) puts("static\nshared");
    if (strncmp(argv[i], "--benchmark_out=", 16) != 0) continue;
    FILE* output = fopen(argv[i] + 16, "w");
    fputs("{\"context\": {\"num_cpus\": 1}, \"benchmarks\": [", output);
    for (int j = 0; j < 2; j++) {
      fprintf(output, "%s{\"name\": \"%s\", \"run_type\": \"iteration\", \"iterations\": 1, \"real_time\": %d, \"cpu_time\": 1, \"time_unit\": \"ns\"}",
              j ? "," : "", names[j], (int)(4096 + addresses[j] % 4096));
    }
    fputs("]}", output);
    fclose(output);
  }
}
