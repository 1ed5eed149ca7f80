#include "guard.h"

CUresult cf_memory_info(cf_object *context, size_t *free, size_t *total) {
  return GUARD(context, NULL, NULL, CALL(cuMemGetInfo_v2, free, total));
}

CF_HOT cf_result cf_alloc(cf_object *context, size_t size) {
  return RESULT(CUdeviceptr, GUARD(context, NULL, NULL, CALL(cuMemAlloc_v2, &value, size)));
}

CF_HOT cf_result cf_alloc_async(cf_object *stream, size_t size) {
  return RESULT(CUdeviceptr, GUARD(stream, NULL, NULL, CALL(cuMemAllocAsync, &value, size, stream->handle)));
}

CF_HOT CUresult cf_free_async(cf_object *stream, cf_object *memory) {
  return GUARD(stream, NULL, NULL,
               cf_usable(memory, driver)
                   ?: (cf_retire(memory) ? CALL(cuMemFreeAsync, memory->handle, stream->handle) : CF_CLOSED));
}

CUresult cf_host_register(cf_object *context, char *host, size_t size) {
  return GUARD(context, NULL, NULL, CALL(cuMemHostRegister_v2, host, size, CU_MEMHOSTREGISTER_PORTABLE));
}

// Unless the host memory is pinned, Go lends it only until the call returns.
CF_INLINE CUresult finish_copy(cf_object *stream, cf_object *pinned) {
  cf_driver driver = stream->driver;
  return pinned ? CUDA_SUCCESS : CALL(cuStreamSynchronize, stream->handle);
}

CF_HOT CUresult cf_upload(cf_object *stream, cf_object *memory, cf_object *pinned, CUdeviceptr to, char *from,
                          size_t size) {
  return GUARD(stream, memory, pinned,
               CALL(cuMemcpyHtoDAsync_v2, to, from, size, stream->handle) ?: finish_copy(stream, pinned));
}

CF_HOT CUresult cf_download(cf_object *stream, cf_object *memory, cf_object *pinned, char *to, CUdeviceptr from,
                            size_t size) {
  return GUARD(stream, memory, pinned,
               CALL(cuMemcpyDtoHAsync_v2, to, from, size, stream->handle) ?: finish_copy(stream, pinned));
}

CF_HOT CUresult cf_copy(cf_object *stream, cf_object *target, cf_object *source, CUdeviceptr to, CUdeviceptr from,
                        size_t size) {
  return GUARD(stream, target, source, CALL(cuMemcpyDtoDAsync_v2, to, from, size, stream->handle));
}

CF_HOT CUresult cf_zero(cf_object *stream, cf_object *memory, CUdeviceptr to, size_t size) {
  return GUARD(stream, memory, NULL, CALL(cuMemsetD8Async, to, 0, size, stream->handle));
}

CF_HOT cf_result cf_memory_type(cf_object *context, CUdeviceptr address) {
  return RESULT(unsigned, ANY_CONTEXT(context, NULL,
                                      CALL(cuPointerGetAttribute, &value, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address)));
}

CF_HOT CUresult cf_pointer_attributes(cf_object *context, CUdeviceptr address, cf_pointer_info *info) {
  CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                      CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  void *values[] = {&info->memory, &info->device, &info->start, &info->size};
  return GUARD(context, NULL, NULL, CALL(cuPointerGetAttributes, 4, attributes, values, address));
}
