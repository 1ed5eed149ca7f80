// The types of the CUDA driver and NVRTC as their binary interface has them,
// so that no NVIDIA header is needed. Handles are integers: some valid ones,
// such as stream 1, are not addresses, and Go's collector must not see them.
#ifndef CUDAFFI_ABI_H
#define CUDAFFI_ABI_H

#include <stddef.h>
#include <stdint.h>

typedef int CUresult, CUdevice, CUdevice_attribute, CUfunction_attribute, CUpointer_attribute, CUjit_option,
    CUstreamCaptureMode, CUtensorMapDataType, CUtensorMapInterleave, CUtensorMapSwizzle, CUtensorMapL2promotion,
    CUtensorMapFloatOOBfill, CUtensorMapIm2ColWideMode, nvrtcResult;
typedef uintptr_t CUdeviceptr, CUcontext, CUstream, CUevent, CUmodule, CUfunction, CUgraph, CUgraphExec, nvrtcProgram;

// CUDA 12 wants 64-byte alignment and CUDA 13 wants 128.
typedef struct {
  _Alignas(128) uint64_t opaque[16];
} CUtensorMap;

enum {
  CUDA_SUCCESS = 0,
  CUDA_ERROR_INVALID_VALUE = 1,
  CUDA_ERROR_INVALID_DEVICE = 101,
  CUDA_ERROR_NOT_READY = 600,
  CUDA_ERROR_NOT_SUPPORTED = 801,
  CU_LAUNCH_PARAM_END_AS_INT = 0,
  CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT = 1,
  CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT = 2,
  CU_STREAM_NON_BLOCKING = 1,
  CU_STREAM_CAPTURE_MODE_RELAXED = 2,
  CU_EVENT_DISABLE_TIMING = 2,
  CU_MEMHOSTREGISTER_PORTABLE = 1,
  CU_JIT_ERROR_LOG_BUFFER = 5,
  CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6,
  CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,
  CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9,
  CU_POINTER_ATTRIBUTE_RANGE_START_ADDR = 11,
  CU_POINTER_ATTRIBUTE_RANGE_SIZE = 12,
};

#include "functions.h"

#define CF_POINTER_TO(symbol, parameters) int(*symbol) parameters;
typedef struct {
  CF_REQUIRED_FUNCTIONS(CF_POINTER_TO)
  CF_OPTIONAL_FUNCTIONS(CF_POINTER_TO)
} cf_functions;

typedef struct {
  CF_NVRTC_FUNCTIONS(CF_POINTER_TO)
} cf_nvrtc;

// Starting on a cache line keeps a function's speed from changing with edits to
// the C code before it. The directive does the same for each object file as a
// whole, which reaches the wrappers that cgo generates.
#define CF_HOT __attribute__((aligned(64)))
__asm__(".pushsection .text; .p2align 6; .popsection");

#endif
