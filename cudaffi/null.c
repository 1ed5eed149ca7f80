// The null driver: every call succeeds at once and writes nothing, but for the
// three that tell of its one device. It cannot describe a kernel's parameters.
#include "binding.h"

#include <stdio.h>

#define SUCCEED(symbol, parameters) \
  CF_HOT static CUresult null_##symbol parameters { return CUDA_SUCCESS; }
CF_REQUIRED_FUNCTIONS(SUCCEED)
CF_OPTIONAL_FUNCTIONS(SUCCEED)

static CUresult device_count(int *count) {
  *count = 1;
  return CUDA_SUCCESS;
}

CF_HOT static CUresult device_get(CUdevice *device, int ordinal) {
  *device = 0;
  return ordinal ? CUDA_ERROR_INVALID_DEVICE : CUDA_SUCCESS;
}

static CUresult device_name(char *name, int size, CUdevice device) {
  snprintf(name, size, "null driver (no GPU)");
  return CUDA_SUCCESS;
}

#define ENTRY(symbol, parameters) .symbol = null_##symbol,

// Go calls this once.
cf_driver cf_null_driver(void) {
  static cf_driver_state state = {.functions = {CF_REQUIRED_FUNCTIONS(ENTRY) CF_OPTIONAL_FUNCTIONS(ENTRY)}};
  state.functions.cuDeviceGetCount = device_count;
  state.functions.cuDeviceGet = device_get;
  state.functions.cuDeviceGetName = device_name;
  state.functions.cuFuncGetParamInfo = NULL;
  return (cf_driver)&state;
}
