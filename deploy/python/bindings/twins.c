// Lets Python run the C twins of the built-in suite, so that Go and Python are
// measured against the same loops. Their struct is filled here, where the
// compiler checks its layout.

#include "../../../cudaffi/overhead/twin.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <time.h>

#define LOOK_UP(symbol, parameters) functions.symbol = dlsym(library, #symbol);

// new_twin takes the handle that dlopen gave for the driver. A twin is never freed.
twin *new_twin(void *library, CUcontext context, CUstream stream, CUevent event, CUdeviceptr memory,
               int capability_major, int capability_minor) {
  static cf_functions functions;
  CF_REQUIRED_FUNCTIONS(LOOK_UP)
  twin *t = malloc(sizeof *t);
  if (!t) abort();
  *t = (twin){
      .functions = (uintptr_t)&functions, .context = context, .stream = stream, .event = event,
      .memory = {memory}, .attributes = {capability_major, capability_minor},
  };
  return t;
}

void set_kernel(twin *t, CUfunction function, void **arguments) {
  t->kernels[0] = (twin_kernel){function, .blocks = 1, .threads = 1, .arguments = arguments};
}

void set_graph(twin *t, CUgraphExec graph) { t->graph = graph; }

void set_matrix(twin *t, int index, CUdeviceptr address, int element, int item_size, int side,
                int swizzle, int l2, int tile) {
  t->tensors[index] = (twin_tensor){
      .address = address, .rank = 2, .dims = {side, side}, .strides = {side * item_size},
      .box = {tile, tile}, .steps = {1, 1}, .element = element, .swizzle = swizzle, .l2 = l2,
  };
}

// set_source takes the handle that dlopen gave for NVRTC.
void set_source(twin *t, void *library, const char *text, const char *option) {
  static cf_nvrtc functions;
  CF_NVRTC_FUNCTIONS(LOOK_UP)
  t->nvrtc = (uintptr_t)&functions;
  t->text = text;
  t->options[0] = option;
  t->option_count = 1;
}

// time_twin reads the clock itself, because entering C from ctypes takes microseconds.
CUresult time_twin(twin_loop *loop, twin *t, long calls, double *seconds) {
  struct timespec start, end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  CUresult status = twin_run(loop, t, calls);
  clock_gettime(CLOCK_MONOTONIC, &end);
  *seconds = (end.tv_sec - start.tv_sec) + 1e-9 * (end.tv_nsec - start.tv_nsec);
  return status;
}

// keep_tensor is the DLPack deleter of arrays that last as long as the process.
void keep_tensor(void *tensor) { (void)tensor; }
