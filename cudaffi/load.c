#include "guard.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

// A library that loaded is never closed: the driver leaves threads running in it.
static void *open_library(const char *name, char *problem, size_t size) {
  void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
  if (!library) snprintf(problem, size, "%s", dlerror());
  return library;
}

#define LOOK_UP(symbol, parameters) table.symbol = dlsym(library, #symbol);
#define REQUIRE(symbol, parameters)                                                            \
  if (!(table.symbol = dlsym(library, #symbol))) {                                             \
    snprintf(problem, size, "%s lacks %s; it must be from CUDA 12.0 or later", name, #symbol); \
    return 0;                                                                                  \
  }

static void *allocate(size_t bytes, char *problem, size_t size) {
  void *memory = calloc(1, bytes);
  if (!memory) snprintf(problem, size, "out of memory");
  return memory;
}

cf_driver cf_load_driver(const char *name, char *problem, size_t size) {
  void *library = open_library(name, problem, size);
  if (!library) return 0;
  cf_functions table;
  CF_REQUIRED_FUNCTIONS(REQUIRE)
  CF_OPTIONAL_FUNCTIONS(LOOK_UP)
  cf_driver_state *state = allocate(sizeof *state, problem, size);
  if (state) state->functions = table;
  return (cf_driver)state;
}

uintptr_t cf_load_nvrtc(const char *name, char *problem, size_t size) {
  void *library = open_library(name, problem, size);
  if (!library) return 0;
  cf_nvrtc table;
  CF_NVRTC_FUNCTIONS(REQUIRE)
  cf_nvrtc *nvrtc = allocate(sizeof *nvrtc, problem, size);
  if (nvrtc) *nvrtc = table;
  return (uintptr_t)nvrtc;
}

uintptr_t cf_driver_functions(cf_driver driver) { return (uintptr_t)cf_table(driver); }

uint64_t cf_count_calls(cf_driver driver, int change) {
  cf_driver_state *state = (cf_driver_state *)driver;
  __atomic_add_fetch(&state->counting, change, __ATOMIC_SEQ_CST);
  return __atomic_load_n(&state->calls, __ATOMIC_SEQ_CST);
}
