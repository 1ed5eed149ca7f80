// What Go calls. Each function is one whole operation, because a goroutine may
// move to another thread, with another current context, between two calls.
// No type here holds a pointer, which spares every call cgo's pointer check.
//
// A function that is lent the Go caller's stack is marked noescape and
// nocallback, which together keep that memory off the heap. The rest are not,
// since nocallback itself costs a few nanoseconds a call.
#ifndef CUDAFFI_BINDING_H
#define CUDAFFI_BINDING_H

#include "abi.h"

// The binding's own failures, beside the driver's positive codes.
enum { CF_CLOSED = -1, CF_OTHER_DRIVER = -2, CF_NO_MEMORY = -3 };

typedef struct {
  cf_functions functions;
  uint32_t counting; // how many callers want calls to be counted
  uint64_t calls;
} cf_driver_state;
typedef uintptr_t cf_driver; // the address of a cf_driver_state

// The kind of an object says how it is destroyed.
enum { CF_CONTEXT, CF_STREAM, CF_EVENT, CF_MEMORY, CF_POOL_MEMORY, CF_HOST_MEMORY, CF_MODULE, CF_GRAPH };

// An object lives in Go's heap. Only `open` changes, once, and atomically.
typedef struct {
  cf_driver driver;
  CUcontext context;
  uintptr_t handle;
  uint32_t open, kind;
} cf_object;

// Returning a value this way needs no pointer into Go's stack.
typedef struct {
  uintptr_t value;
  CUresult status;
} cf_result;

typedef struct {
  uint32_t offset, size;
} cf_parameter;

// A launch's arguments lie in a buffer, from byte `start` on. If they are laid
// out as the kernel wants them, `packed` is their size and the driver takes them
// whole. If not, the driver gets a table of `listed` pointers.
typedef struct {
  CUfunction function;
  size_t start, packed;
  uint32_t grid[3], block[3], shared, listed;
} cf_launch;

typedef struct {
  CUdeviceptr address;
  uint32_t rank;
  int element, interleave, swizzle, l2, fill;
  _Bool any_context; // every device would encode it alike
} cf_tensor;

typedef struct {
  CUdeviceptr start;
  size_t size;
  unsigned memory;
  int device;
} cf_pointer_info;

// load.c and null.c
cf_driver cf_load_driver(const char *library, char *problem, size_t size);
uintptr_t cf_load_nvrtc(const char *library, char *problem, size_t size);
cf_driver cf_null_driver(void);
uintptr_t cf_driver_functions(cf_driver driver);
uint64_t cf_count_calls(cf_driver driver, int change);

// device.c
CUresult cf_init(cf_driver driver);
cf_result cf_driver_version(cf_driver driver);
cf_result cf_device_count(cf_driver driver);
cf_result cf_device(cf_driver driver, int ordinal);
CUresult cf_device_name(cf_driver driver, CUdevice device, char *name, int size);
cf_result cf_device_attribute(cf_driver driver, CUdevice device, int attribute);
cf_result cf_device_attribute_pair(cf_driver driver, CUdevice device, int high, int low);
cf_result cf_context_retain(cf_driver driver, CUdevice device);
CUresult cf_context_release(cf_driver driver, CUdevice device);
CUresult cf_context_bind(cf_object *context);
cf_result cf_context_device(cf_object *context, CUdevice own);
CUresult cf_context_synchronize(cf_object *context);

// guard.c
int cf_retire(cf_object *object);
CUresult cf_destroy(cf_object *object, int is_retired);

// stream.c
cf_result cf_stream_create(cf_object *context);
CUresult cf_stream_query(cf_object *stream);
CUresult cf_stream_synchronize(cf_object *stream);
CUresult cf_stream_wait(cf_object *stream, cf_object *event);
CUresult cf_stream_follow(cf_object *stream, CUstream producer);
cf_result cf_event_create(cf_object *context, unsigned flags);
CUresult cf_event_record(cf_object *event, cf_object *stream);
CUresult cf_event_query(cf_object *event);
CUresult cf_event_synchronize(cf_object *event);
CUresult cf_event_elapsed(cf_object *start, cf_object *end, float *milliseconds);

// memory.c
CUresult cf_memory_info(cf_object *context, size_t *free, size_t *total);
cf_result cf_alloc(cf_object *context, size_t size);
cf_result cf_alloc_async(cf_object *stream, size_t size);
CUresult cf_free_async(cf_object *stream, cf_object *memory);
CUresult cf_host_register(cf_object *context, char *host, size_t size);
CUresult cf_upload(cf_object *stream, cf_object *memory, cf_object *pinned, CUdeviceptr to, char *from, size_t size);
CUresult cf_download(cf_object *stream, cf_object *memory, cf_object *pinned, char *to, CUdeviceptr from, size_t size);
CUresult cf_copy(cf_object *stream, cf_object *target, cf_object *source, CUdeviceptr to, CUdeviceptr from, size_t size);
CUresult cf_zero(cf_object *stream, cf_object *memory, CUdeviceptr to, size_t size);
cf_result cf_memory_type(cf_object *context, CUdeviceptr address);
CUresult cf_pointer_attributes(cf_object *context, CUdeviceptr address, cf_pointer_info *info);

// kernel.c
cf_result cf_module_load(cf_object *context, const char *image, char *log, size_t size);
cf_result cf_module_function(cf_object *module, const char *name);
cf_result cf_module_global(cf_object *module, const char *name, size_t *size);
cf_result cf_parameters(cf_object *module, CUfunction function, size_t first, cf_parameter *list, size_t room);
cf_result cf_function_attribute(cf_object *module, CUfunction function, int attribute);
CUresult cf_function_set_attribute(cf_object *module, CUfunction function, int attribute, int value);
CUresult cf_launch_one(cf_object *stream, cf_object *module, cf_launch *launch, cf_parameter *list, char *buffer);
cf_result cf_launch_all(cf_object *stream, cf_launch *launches, size_t count, cf_parameter *list, char *buffer);
CUresult cf_capture_begin(cf_object *stream);
cf_result cf_capture_end(cf_object *stream);
CUresult cf_graph_launch(cf_object *stream, cf_object *graph);

// tensormap.c
CUresult cf_encode_tiled(cf_object *context, uint64_t *out, cf_tensor *tensor, uint64_t *dims, uint64_t *strides,
                         uint32_t *steps, uint32_t *box);
CUresult cf_encode_im2col(cf_object *context, uint64_t *out, cf_tensor *tensor, uint64_t *dims, uint64_t *strides,
                          uint32_t *steps, int *lower, int *upper, uint32_t channels, uint32_t pixels);
CUresult cf_encode_im2col_wide(cf_object *context, uint64_t *out, cf_tensor *tensor, uint64_t *dims, uint64_t *strides,
                               uint32_t *steps, int lower, int upper, uint32_t channels, uint32_t pixels, int mode);

// nvrtc.c. The caller frees each output.
enum { CF_LOG, CF_PTX, CF_CUBIN, CF_OUTPUTS };
typedef struct {
  char *data;
  size_t size;
} cf_output;
nvrtcResult cf_nvrtc_version(uintptr_t nvrtc, int *major, int *minor);
nvrtcResult cf_compile(uintptr_t nvrtc, const char *strings, int headers, int options, cf_output *outputs);

#endif
