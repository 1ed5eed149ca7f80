// Each twin is what a C program would write for an operation: the driver's
// functions, called through pointers as a dynamic link does, with every
// argument built beforehand and every status checked.
#include "twin.h"

#include <stdlib.h>

CF_HOT void twin_nothing(void) {}

CUresult twin_run(twin_loop *loop, twin *t, long calls) {
  const cf_functions *f = (const cf_functions *)t->functions;
  return f->cuCtxSetCurrent(t->context) ?: loop(f, t, calls);
}

#define REPEAT(call)                  \
  for (; calls > 0; calls--) {        \
    CUresult status = (call);         \
    if (status) return status;        \
  }                                   \
  return CUDA_SUCCESS

#define TENSOR(x) x->element, x->rank, (void *)x->address, x->dims, x->strides

static inline CUresult encode_tiled(const cf_functions *f, CUtensorMap *map, const twin_tensor *x) {
  return f->cuTensorMapEncodeTiled(map, TENSOR(x), x->box, x->steps, 0, x->swizzle, x->l2, 0);
}

static inline CUresult launch(const cf_functions *f, CUstream stream, const twin_kernel *k) {
  return f->cuLaunchKernel(k->function, k->blocks, 1, 1, k->threads, 1, 1, 0, stream, k->arguments, NULL);
}

static nvrtcResult compile(const cf_nvrtc *n, const twin *t) {
  nvrtcProgram program;
  nvrtcResult status = n->nvrtcCreateProgram(&program, t->text, "kernel.cu", 0, NULL, NULL);
  if (status) return status;
  size_t size;
  char *cubin = NULL;
  status = n->nvrtcCompileProgram(program, t->option_count, t->options) ?: n->nvrtcGetCUBINSize(program, &size)
               ?: n->nvrtcGetCUBIN(program, cubin = malloc(size));
  free(cubin);
  n->nvrtcDestroyProgram(&program);
  return status;
}

TWIN(get_device) {
  CUdevice device;
  REPEAT(f->cuDeviceGet(&device, 0));
}

TWIN(device_attribute) {
  int value;
  REPEAT(f->cuDeviceGetAttribute(&value, t->attributes[0], t->device));
}

TWIN(compute_capability) {
  int major, minor;
  REPEAT(f->cuDeviceGetAttribute(&major, t->attributes[0], t->device)
           ?: f->cuDeviceGetAttribute(&minor, t->attributes[1], t->device));
}

TWIN(current_device) {
  CUdevice device;
  REPEAT(f->cuCtxGetDevice(&device));
}

TWIN(read_field) { REPEAT((*(volatile CUdevice *)&t->device, CUDA_SUCCESS)); }

TWIN(make_current) {
  CUcontext current;
  REPEAT(f->cuCtxGetCurrent(&current) ?: current == t->context ? CUDA_SUCCESS : f->cuCtxSetCurrent(t->context));
}

TWIN(retain_release) {
  CUcontext context;
  REPEAT(f->cuDevicePrimaryCtxRetain(&context, t->device) ?: f->cuDevicePrimaryCtxRelease_v2(t->device));
}

TWIN(event_create) {
  CUevent event = 0;
  REPEAT(f->cuEventCreate(&event, CU_EVENT_DISABLE_TIMING) ?: f->cuEventDestroy_v2(event));
}

TWIN(event_record) { REPEAT(f->cuEventRecord(t->event, t->stream)); }

TWIN(event_query) { REPEAT(f->cuEventQuery(t->event)); }

TWIN(event_synchronize) { REPEAT(f->cuEventSynchronize(t->event)); }

TWIN(stream_create) {
  CUstream stream = 0;
  REPEAT(f->cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING) ?: f->cuStreamDestroy_v2(stream));
}

TWIN(stream_query) { REPEAT(f->cuStreamQuery(t->stream)); }

TWIN(stream_synchronize) { REPEAT(f->cuStreamSynchronize(t->stream)); }

TWIN(alloc) {
  CUdeviceptr memory = 0;
  REPEAT(f->cuMemAlloc_v2(&memory, TWIN_ALLOCATION) ?: f->cuMemFree_v2(memory));
}

TWIN(alloc_async) {
  CUdeviceptr memory = 0;
  REPEAT(f->cuMemAllocAsync(&memory, TWIN_ALLOCATION, t->stream) ?: f->cuMemFreeAsync(memory, t->stream));
}

TWIN(upload) {
  uint64_t host = 0;
  REPEAT(f->cuMemcpyHtoDAsync_v2(t->memory[0], &host, 8, t->stream) ?: f->cuStreamSynchronize(t->stream));
}

TWIN(download) {
  uint64_t host;
  REPEAT(f->cuMemcpyDtoHAsync_v2(&host, t->memory[0], 8, t->stream) ?: f->cuStreamSynchronize(t->stream));
}

TWIN(copy) { REPEAT(f->cuMemcpyDtoDAsync_v2(t->memory[0], t->memory[1], 8, t->stream)); }

TWIN(pointer_attribute) {
  unsigned type;
  REPEAT(f->cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, t->memory[0]));
}

TWIN(pointer_attributes) {
  CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                 CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  uint64_t answers[4];
  void *values[] = {answers, answers + 1, answers + 2, answers + 3};
  REPEAT(f->cuPointerGetAttributes(4, asked, values, t->memory[0]));
}

TWIN(module_load) {
  CUmodule module = 0;
  REPEAT(f->cuModuleLoadDataEx(&module, t->text, 0, NULL, NULL) ?: f->cuModuleUnload(module));
}

TWIN(get_function) {
  CUfunction function;
  REPEAT(f->cuModuleGetFunction(&function, t->module, t->text));
}

TWIN(function_attribute) {
  int value;
  REPEAT(f->cuFuncGetAttribute(&value, t->attributes[0], t->kernels[0].function));
}

TWIN(tiled) {
  CUtensorMap map;
  REPEAT(encode_tiled(f, &map, &t->tensors[0]));
}

TWIN(tiled_three) {
  CUtensorMap a, b, c;
  REPEAT(encode_tiled(f, &a, &t->tensors[0]) ?: encode_tiled(f, &b, &t->tensors[1])
           ?: encode_tiled(f, &c, &t->tensors[2]));
}

TWIN(im2col) {
  CUtensorMap map;
  const twin_tensor *x = &t->tensors[0];
  REPEAT(f->cuTensorMapEncodeIm2col(&map, TENSOR(x), x->lower, x->upper, x->channels, x->pixels, x->steps, 0,
                                    x->swizzle, x->l2, 0));
}

TWIN(im2col_wide) {
  CUtensorMap map;
  const twin_tensor *x = &t->tensors[0];
  REPEAT(f->cuTensorMapEncodeIm2colWide(&map, TENSOR(x), x->lower[0], x->upper[0], x->channels, x->pixels, x->steps, 0, 0,
                                        x->swizzle, x->l2, 0));
}

TWIN(launch) { REPEAT(launch(f, t->stream, &t->kernels[0])); }

TWIN(launch_and_sync) { REPEAT(launch(f, t->stream, &t->kernels[0]) ?: f->cuStreamSynchronize(t->stream)); }

TWIN(launch_both) { REPEAT(launch(f, t->stream, &t->kernels[0]) ?: launch(f, t->stream, &t->kernels[1])); }

TWIN(graph_launch) { REPEAT(f->cuGraphLaunch(t->graph, t->stream)); }

TWIN(compile) { REPEAT(compile((const cf_nvrtc *)t->nvrtc, t)); }
