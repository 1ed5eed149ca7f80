// Every function that the package calls, by its exact exported name. A bare
// name is the oldest binary interface (cuMemAlloc takes a 32-bit size), and the
// newest suffix differs between releases, so neither is ever guessed.

// In every driver from CUDA 12.0 on.
#define CF_REQUIRED_FUNCTIONS(X)                                                                                \
  X(cuInit, (unsigned flags))                                                                                   \
  X(cuDriverGetVersion, (int *version))                                                                         \
  X(cuDeviceGetCount, (int *count))                                                                             \
  X(cuDeviceGet, (CUdevice *device, int ordinal))                                                               \
  X(cuDeviceGetName, (char *name, int size, CUdevice device))                                                   \
  X(cuDeviceGetAttribute, (int *value, CUdevice_attribute attribute, CUdevice device))                          \
  X(cuDevicePrimaryCtxRetain, (CUcontext *context, CUdevice device))                                            \
  X(cuDevicePrimaryCtxRelease_v2, (CUdevice device))                                                            \
  X(cuCtxGetCurrent, (CUcontext *context))                                                                      \
  X(cuCtxSetCurrent, (CUcontext context))                                                                       \
  X(cuCtxGetDevice, (CUdevice *device))                                                                         \
  X(cuCtxSynchronize, (void))                                                                                   \
  X(cuStreamCreate, (CUstream *stream, unsigned flags))                                                         \
  X(cuStreamDestroy_v2, (CUstream stream))                                                                      \
  X(cuStreamQuery, (CUstream stream))                                                                           \
  X(cuStreamSynchronize, (CUstream stream))                                                                     \
  X(cuStreamWaitEvent, (CUstream stream, CUevent event, unsigned flags))                                        \
  X(cuEventCreate, (CUevent *event, unsigned flags))                                                            \
  X(cuEventDestroy_v2, (CUevent event))                                                                         \
  X(cuEventRecord, (CUevent event, CUstream stream))                                                            \
  X(cuEventQuery, (CUevent event))                                                                              \
  X(cuEventSynchronize, (CUevent event))                                                                        \
  X(cuEventElapsedTime, (float *milliseconds, CUevent start, CUevent end))                                      \
  X(cuMemGetInfo_v2, (size_t *free, size_t *total))                                                             \
  X(cuMemAlloc_v2, (CUdeviceptr *address, size_t size))                                                         \
  X(cuMemFree_v2, (CUdeviceptr address))                                                                        \
  X(cuMemAllocAsync, (CUdeviceptr *address, size_t size, CUstream stream))                                      \
  X(cuMemFreeAsync, (CUdeviceptr address, CUstream stream))                                                     \
  X(cuMemHostRegister_v2, (void *host, size_t size, unsigned flags))                                            \
  X(cuMemHostUnregister, (void *host))                                                                          \
  X(cuMemcpyHtoDAsync_v2, (CUdeviceptr to, const void *from, size_t size, CUstream stream))                     \
  X(cuMemcpyDtoHAsync_v2, (void *to, CUdeviceptr from, size_t size, CUstream stream))                           \
  X(cuMemcpyDtoDAsync_v2, (CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream))                     \
  X(cuMemsetD8Async, (CUdeviceptr to, unsigned char value, size_t size, CUstream stream))                       \
  X(cuPointerGetAttribute, (void *value, CUpointer_attribute attribute, CUdeviceptr address))                   \
  X(cuPointerGetAttributes, (unsigned count, CUpointer_attribute *attributes, void **values,                    \
                             CUdeviceptr address))                                                              \
  X(cuModuleLoadDataEx, (CUmodule *module, const void *image, unsigned count, CUjit_option *options,            \
                         void **values))                                                                        \
  X(cuModuleUnload, (CUmodule module))                                                                          \
  X(cuModuleGetFunction, (CUfunction *function, CUmodule module, const char *name))                             \
  X(cuModuleGetGlobal_v2, (CUdeviceptr *address, size_t *size, CUmodule module, const char *name))              \
  X(cuFuncGetAttribute, (int *value, CUfunction_attribute attribute, CUfunction function))                      \
  X(cuFuncSetAttribute, (CUfunction function, CUfunction_attribute attribute, int value))                       \
  X(cuLaunchKernel, (CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,  \
                     unsigned block_y, unsigned block_z, unsigned shared, CUstream stream, void **arguments,    \
                     void **extra))                                                                             \
  X(cuStreamBeginCapture_v2, (CUstream stream, CUstreamCaptureMode mode))                                       \
  X(cuStreamEndCapture, (CUstream stream, CUgraph *graph))                                                      \
  X(cuGraphInstantiateWithFlags, (CUgraphExec *executable, CUgraph graph, unsigned long long flags))            \
  X(cuGraphDestroy, (CUgraph graph))                                                                            \
  X(cuGraphLaunch, (CUgraphExec executable, CUstream stream))                                                   \
  X(cuGraphExecDestroy, (CUgraphExec executable))                                                               \
  X(cuTensorMapEncodeTiled, (CUtensorMap *map, CUtensorMapDataType type, uint32_t rank, void *address,          \
                             const uint64_t *dims, const uint64_t *strides, const uint32_t *box,                \
                             const uint32_t *element_strides, CUtensorMapInterleave interleave,                 \
                             CUtensorMapSwizzle swizzle, CUtensorMapL2promotion l2,                             \
                             CUtensorMapFloatOOBfill fill))                                                     \
  X(cuTensorMapEncodeIm2col, (CUtensorMap *map, CUtensorMapDataType type, uint32_t rank, void *address,         \
                              const uint64_t *dims, const uint64_t *strides, const int *lower,                  \
                              const int *upper, uint32_t channels, uint32_t pixels,                             \
                              const uint32_t *element_strides, CUtensorMapInterleave interleave,                \
                              CUtensorMapSwizzle swizzle, CUtensorMapL2promotion l2,                            \
                              CUtensorMapFloatOOBfill fill))

// Added after CUDA 12.0. Where one is absent, its pointer is null.
#define CF_OPTIONAL_FUNCTIONS(X)                                                                                \
  X(cuFuncGetParamInfo, (CUfunction function, size_t index, size_t *offset, size_t *size))                      \
  X(cuTensorMapEncodeIm2colWide, (CUtensorMap *map, CUtensorMapDataType type, uint32_t rank, void *address,     \
                                  const uint64_t *dims, const uint64_t *strides, int lower, int upper,          \
                                  uint32_t channels, uint32_t pixels, const uint32_t *element_strides,          \
                                  CUtensorMapInterleave interleave, CUtensorMapIm2ColWideMode mode,             \
                                  CUtensorMapSwizzle swizzle, CUtensorMapL2promotion l2,                        \
                                  CUtensorMapFloatOOBfill fill))

#define CF_NVRTC_FUNCTIONS(X)                                                                                   \
  X(nvrtcVersion, (int *major, int *minor))                                                                     \
  X(nvrtcCreateProgram, (nvrtcProgram *program, const char *source, const char *name, int count,                \
                         const char *const *headers, const char *const *header_names))                          \
  X(nvrtcDestroyProgram, (nvrtcProgram *program))                                                               \
  X(nvrtcCompileProgram, (nvrtcProgram program, int count, const char *const *options))                         \
  X(nvrtcGetProgramLogSize, (nvrtcProgram program, size_t *size))                                               \
  X(nvrtcGetProgramLog, (nvrtcProgram program, char *log))                                                      \
  X(nvrtcGetPTXSize, (nvrtcProgram program, size_t *size))                                                      \
  X(nvrtcGetPTX, (nvrtcProgram program, char *ptx))                                                             \
  X(nvrtcGetCUBINSize, (nvrtcProgram program, size_t *size))                                                    \
  X(nvrtcGetCUBIN, (nvrtcProgram program, char *cubin))
