#include "guard.h"

cf_result cf_module_load(cf_object *context, const char *image, char *log, size_t size) {
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {log, (void *)size};
  return RESULT(CUmodule, GUARD(context, NULL, NULL, CALL(cuModuleLoadDataEx, &value, image, 2, options, values)));
}

CF_HOT cf_result cf_module_function(cf_object *module, const char *name) {
  return RESULT(CUfunction, GUARD(module, NULL, NULL, CALL(cuModuleGetFunction, &value, module->handle, name)));
}

cf_result cf_module_global(cf_object *module, const char *name, size_t *size) {
  return RESULT(CUdeviceptr, GUARD(module, NULL, NULL, CALL(cuModuleGetGlobal_v2, &value, size, module->handle, name)));
}

static CUresult describe(cf_driver driver, CUfunction function, size_t first, cf_parameter *list, size_t room,
                         size_t *count) {
  if (!cf_table(driver)->cuFuncGetParamInfo) return CUDA_ERROR_NOT_SUPPORTED;
  for (; *count < room; ++*count) {
    size_t offset, size;
    CUresult status = CALL(cuFuncGetParamInfo, function, first + *count, &offset, &size);
    if (status == CUDA_ERROR_INVALID_VALUE) break; // past the last parameter
    if (status) return status;
    list[*count] = (cf_parameter){offset, size};
  }
  return CUDA_SUCCESS;
}

// Lists up to `room` parameters from the `first` on; the value is how many.
CF_HOT cf_result cf_parameters(cf_object *module, CUfunction function, size_t first, cf_parameter *list, size_t room) {
  return RESULT(size_t, GUARD(module, NULL, NULL, describe(driver, function, first, list, room, &value)));
}

CF_HOT cf_result cf_function_attribute(cf_object *module, CUfunction function, int attribute) {
  return RESULT(int, GUARD(module, NULL, NULL, CALL(cuFuncGetAttribute, &value, attribute, function)));
}

CUresult cf_function_set_attribute(cf_object *module, CUfunction function, int attribute, int value) {
  return GUARD(module, NULL, NULL, CALL(cuFuncSetAttribute, function, attribute, value));
}

#define SHAPE(l) l->function, l->grid[0], l->grid[1], l->grid[2], l->block[0], l->block[1], l->block[2], l->shared

static __attribute__((noinline)) CUresult enqueue_listed(cf_driver driver, CUstream stream, const cf_launch *l,
                                                         const cf_parameter *list, char *buffer) {
  void *table[l->listed];
  for (uint32_t i = 0; i < l->listed; i++) table[i] = buffer + l->start + list[i].offset;
  return CALL(cuLaunchKernel, SHAPE(l), stream, table, NULL);
}

// The driver copies a packed buffer faster than it follows a table.
CF_INLINE CUresult enqueue(cf_driver driver, CUstream stream, cf_launch *l, const cf_parameter *list, char *buffer) {
  if (UNLIKELY(l->listed)) return enqueue_listed(driver, stream, l, list, buffer);
  size_t size = l->packed;
  void *extra[] = {(void *)CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT, buffer + l->start,
                   (void *)CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT, &size, (void *)CU_LAUNCH_PARAM_END_AS_INT};
  return CALL(cuLaunchKernel, SHAPE(l), stream, NULL, size ? extra : NULL);
}

CF_HOT CUresult cf_launch_one(cf_object *stream, cf_object *module, cf_launch *launch, cf_parameter *list,
                              char *buffer) {
  return GUARD(stream, module, NULL, enqueue(driver, stream->handle, launch, list, buffer));
}

CF_INLINE CUresult enqueue_all(cf_driver driver, CUstream stream, cf_launch *launches, size_t count,
                               const cf_parameter *list, char *buffer, size_t *done) {
  for (; *done < count; list += launches[(*done)++].listed) {
    CUresult status = enqueue(driver, stream, &launches[*done], list, buffer);
    if (UNLIKELY(status)) return status;
  }
  return CUDA_SUCCESS;
}

// The value is the number of launches that were queued.
CF_HOT cf_result cf_launch_all(cf_object *stream, cf_launch *launches, size_t count, cf_parameter *list, char *buffer) {
  return RESULT(size_t,
                GUARD(stream, NULL, NULL, enqueue_all(driver, stream->handle, launches, count, list, buffer, &value)));
}

// Only a relaxed capture may end on another thread than it began on.
CUresult cf_capture_begin(cf_object *stream) {
  return GUARD(stream, NULL, NULL, CALL(cuStreamBeginCapture_v2, stream->handle, CU_STREAM_CAPTURE_MODE_RELAXED));
}

static CUresult instantiate_capture(cf_driver driver, CUstream stream, CUgraphExec *executable) {
  CUgraph graph = 0;
  CUresult status = CALL(cuStreamEndCapture, stream, &graph) ?: CALL(cuGraphInstantiateWithFlags, executable, graph, 0);
  if (graph) CALL(cuGraphDestroy, graph);
  return status;
}

cf_result cf_capture_end(cf_object *stream) {
  return RESULT(CUgraphExec, GUARD(stream, NULL, NULL, instantiate_capture(driver, stream->handle, &value)));
}

CF_HOT CUresult cf_graph_launch(cf_object *stream, cf_object *graph) {
  return GUARD(stream, graph, NULL, CALL(cuGraphLaunch, graph->handle, stream->handle));
}
