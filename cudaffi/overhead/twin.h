#ifndef OVERHEAD_TWIN_H
#define OVERHEAD_TWIN_H

#include "../abi.h"

enum { TWIN_ALLOCATION = 1024 }; // bytes

typedef struct {
  CUfunction function;
  unsigned blocks, threads;
  void **arguments;
} twin_kernel;

typedef struct {
  CUdeviceptr address;
  uint64_t dims[5], strides[4];
  uint32_t rank, box[5], steps[5], channels, pixels;
  int element, swizzle, l2, lower[3], upper[3];
} twin_tensor;

// Everything that a twin may need; each uses a few fields. It points to C memory only.
typedef struct {
  uintptr_t functions, nvrtc;
  CUdevice device;
  CUcontext context;
  CUstream stream;
  CUevent event;
  CUmodule module;
  CUgraphExec graph;
  CUdeviceptr memory[2];
  int attributes[2], option_count;
  const char *text, *options[2];
  twin_kernel kernels[2];
  twin_tensor tensors[3];
} twin;

typedef CUresult twin_loop(const cf_functions *f, const twin *t, long calls);
CUresult twin_run(twin_loop *loop, twin *t, long calls);
void twin_nothing(void);

#define TWIN(name) CF_HOT CUresult twin_##name(const cf_functions *f, const twin *t, long calls)
TWIN(get_device);
TWIN(device_attribute);
TWIN(compute_capability);
TWIN(current_device);
TWIN(read_field);
TWIN(make_current);
TWIN(retain_release);
TWIN(event_create);
TWIN(event_record);
TWIN(event_query);
TWIN(event_synchronize);
TWIN(stream_create);
TWIN(stream_query);
TWIN(stream_synchronize);
TWIN(alloc);
TWIN(alloc_async);
TWIN(upload);
TWIN(download);
TWIN(copy);
TWIN(pointer_attribute);
TWIN(pointer_attributes);
TWIN(module_load);
TWIN(get_function);
TWIN(function_attribute);
TWIN(tiled);
TWIN(tiled_three);
TWIN(im2col);
TWIN(im2col_wide);
TWIN(launch);
TWIN(launch_and_sync);
TWIN(launch_both);
TWIN(graph_launch);
TWIN(compile);

#endif
