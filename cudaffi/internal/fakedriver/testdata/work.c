// The rest of driver.c: memory, kernels, graphs and tensor maps.

static object *holder(CUdeviceptr address, size_t size) {
  for (object *o = allocations; o; o = o->next)
    if (o->kind && address >= (uintptr_t)o->data && address + size <= (uintptr_t)o->data + o->size) return o;
  return NULL;
}

static void track(object *o, char *data, size_t size) {
  o->data = data, o->size = size, o->next = allocations;
  allocations = o;
}

static CUresult allocate(CUdeviceptr *address, size_t size) {
  REQUIRE(size, INVALID_VALUE);
  REQUIRE(size <= TOTAL_MEMORY, OUT_OF_MEMORY);
  *address = (uintptr_t)memset(aligned_alloc(256, (size + 255) / 256 * 256), 0xA5, size);
  return track(make(MEMORY, NULL), (char *)*address, size), 0;
}

static CUresult release(CUdeviceptr address, enum kind kind) {
  object *o = holder(address, 1), **link = &allocations;
  if (!o || o->kind != kind || (uintptr_t)o->data != address) crash("memory was freed that is not allocated");
  while (*link != o) link = &(*link)->next;
  *link = o->next;
  return destroy(o);
}

// Each live object takes one byte, so that a test can see leaks.
CUresult cuMemGetInfo_v2(size_t *free, size_t *total) { IN_CONTEXT; return *total = TOTAL_MEMORY, *free = *total - live, 0; }
CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size) { IN_CONTEXT; return allocate(address, size); }
CUresult cuMemFree_v2(CUdeviceptr address) { IN_CONTEXT; return release(address, MEMORY); }
CUresult cuMemAllocAsync(CUdeviceptr *address, size_t size, CUstream stream) { IN_CONTEXT; OWN(s, stream, STREAM); return allocate(address, size); }
CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) { IN_CONTEXT; OWN(s, stream, STREAM); return release(address, MEMORY); }
CUresult cuMemHostUnregister(void *host) { IN_CONTEXT; return release((uintptr_t)host, HOST); }

CUresult cuMemHostRegister_v2(void *host, size_t size, unsigned flags) {
  IN_CONTEXT;
  REQUIRE(((uintptr_t)host | size) % getpagesize() == 0, INVALID_VALUE);
  REQUIRE(!holder((uintptr_t)host, 1), ALREADY_REGISTERED);
  return track(make(HOST, NULL), host, size), 0;
}

static CUresult pointer_attribute(void *value, CUpointer_attribute attribute, object *o) {
  switch (attribute) {
  case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: return *(unsigned *)value = o->kind == HOST ? 1 : 2, 0;
  case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return *(int *)value = o->device, 0;
  case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: return *(char **)value = o->data, 0;
  case CU_POINTER_ATTRIBUTE_RANGE_SIZE: return *(size_t *)value = o->size, 0;
  }
  return INVALID_VALUE;
}

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr address) {
  IN_CONTEXT;
  return holder(address, 1) ? pointer_attribute(value, attribute, holder(address, 1)) : INVALID_VALUE;
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **values, CUdeviceptr address) {
  IN_CONTEXT;
  for (unsigned i = 0; i < count && holder(address, 1); i++)
    REQUIRE(!pointer_attribute(values[i], attributes[i], holder(address, 1)), INVALID_VALUE);
  return 0;
}

// All device work is a copy, or with no source a clearing.
typedef struct work {
  char *to;
  const char *from;
  size_t size;
  CUdeviceptr on_device;
  object *module;
  struct work *next;
} work;

static void perform(const work *w) {
  if (w->module) get((uintptr_t)w->module, MODULE);
  if (!w->size) return;
  if (!holder(w->on_device, w->size)) crash("device memory was used out of bounds or after it was freed");
  w->from ? memmove(w->to, w->from, w->size) : memset(w->to, 0, w->size);
}

static CUresult submit(CUstream stream, work w) {
  OWN(s, stream, STREAM);
  object *graph = capture_of(s);
  if (!graph) return perform(&w), 0;
  *graph->last_work = memcpy(malloc(sizeof w), &w, sizeof w);
  graph->last_work = &(*graph->last_work)->next;
  return 0;
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t size, CUstream s) { IN_CONTEXT; return submit(s, (work){(char *)to, from, size, to}); }
CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t size, CUstream s) { IN_CONTEXT; return submit(s, (work){to, (char *)from, size, from}); }
CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream s) { IN_CONTEXT; return submit(s, (work){(char *)to, (char *)from, size, to}); }
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char zero, size_t size, CUstream s) { IN_CONTEXT; return submit(s, (work){(char *)to, NULL, size, to}); }

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count, CUjit_option *options, void **values) {
  IN_CONTEXT;
  if (sscanf(image, "fault %63s %d %d", fault.symbol, &fault.after, &fault.status) != 3 &&
      strncmp(image, "\177ELF", 4) && !strstr(image, ".version")) {
    if (count == 2 && options[0] == CU_JIT_ERROR_LOG_BUFFER) snprintf(values[0], (size_t)values[1], "line 1; fatal: no .version");
    return INVALID_PTX;
  }
  return make(MODULE, module)->data = strdup(image), 0;
}

CUresult cuModuleUnload(CUmodule module) { IN_CONTEXT; OWN(m, module, MODULE); return destroy(m); }

// Reads ".TYPE name" or ".align N .b8 name[SIZE]".
static size_t declared_size(const char *text, size_t *alignment) {
  size_t n = 0;
  if (sscanf(text, " .align %zu .b8 %*[a-z0-9_][%zu]", alignment, &n) == 2) return n;
  sscanf(text, " .%*c%zu", &n);
  return *alignment = n / 8;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  IN_CONTEXT;
  OWN(m, module, MODULE);
  char heading[256];
  snprintf(heading, sizeof heading, ".entry %s(", name);
  const char *text = strstr(m->data, heading);
  REQUIRE(text, NOT_FOUND);
  const char *end = strchr(text, ')');
  object *f = make(FUNCTION, function);
  f->module = m, f->data = strdup(name);
  f->sizes = calloc(end - text, sizeof(size_t)), f->offsets = calloc(end - text, sizeof(size_t));
  for (size_t alignment, offset = 0; (text = strstr(text + 1, ".param")) && text < end; offset += f->sizes[f->count++]) {
    f->sizes[f->count] = declared_size(text + strlen(".param"), &alignment);
    f->offsets[f->count] = offset = (offset + alignment - 1) / alignment * alignment;
  }
  return 0;
}

// A module's only global is "table".
CUresult cuModuleGetGlobal_v2(CUdeviceptr *address, size_t *size, CUmodule module, const char *name) {
  IN_CONTEXT;
  OWN(m, module, MODULE);
  const char *text = strstr(m->data, "\n.visible .global");
  REQUIRE(text && !strcmp(name, "table"), NOT_FOUND);
  size_t alignment;
  *size = declared_size(text + strlen("\n.visible .global"), &alignment);
  return allocate(address, *size);
}

#define KERNEL(f, function) IN_CONTEXT; OWN(f, function, FUNCTION); get((uintptr_t)f->module, MODULE)

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
  KERNEL(f, function);
  return *value = attribute == 8 ? f->size : 1024, 0;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  KERNEL(f, function);
  REQUIRE(attribute == 8, INVALID_VALUE);
  return f->size = value, 0;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared, CUstream stream, void **arguments, void **extra) {
  KERNEL(f, function);
  REQUIRE(grid_x && grid_y && grid_z && block_x && block_y && block_z && block_x * block_y * block_z <= 1024, INVALID_VALUE);
  REQUIRE(f->count ? !arguments != !extra : !extra, INVALID_VALUE);
  void *table[f->count + 1];
  if (extra) {
    REQUIRE(extra[0] == (void *)1 && extra[2] == (void *)2 && !extra[4], INVALID_VALUE);
    REQUIRE(*(size_t *)extra[3] == f->offsets[f->count - 1] + f->sizes[f->count - 1], INVALID_VALUE);
    for (int i = 0; i < f->count; i++) table[i] = (char *)extra[1] + f->offsets[i];
    arguments = table;
  }
  work w = {.module = f->module};
  if (strcmp(f->data, "echo")) return submit(stream, w);
  char *bytes = NULL;
  for (int i = 1; i < f->count; w.size += f->sizes[i++])
    memcpy((bytes = realloc(bytes, w.size + f->sizes[i])) + w.size, arguments[i], f->sizes[i]);
  w.from = bytes, w.on_device = *(CUdeviceptr *)arguments[0], w.to = (char *)w.on_device;
  return submit(stream, w);
}

// A graph's own `capture` is set while it is being recorded.
CUresult cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode) {
  IN_CONTEXT;
  OWN(s, stream, STREAM);
  REQUIRE(!capture_of(s) && mode == CU_STREAM_CAPTURE_MODE_RELAXED, ILLEGAL_STATE);
  s->capture = make(GRAPH, NULL);
  capture_count[current]++;
  return s->capture->capture = s, 0;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) {
  IN_CONTEXT;
  OWN(s, stream, STREAM);
  REQUIRE(capture_of(s), ILLEGAL_STATE);
  capture_count[current]--;
  return *graph = (uintptr_t)s->capture, s->capture->capture = NULL, 0;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph, unsigned long long flags) {
  IN_CONTEXT;
  return make(GRAPH, executable)->work = get(graph, GRAPH)->work, 0;
}

CUresult cuGraphDestroy(CUgraph graph) { IN_CONTEXT; return destroy(get(graph, GRAPH)); }
CUresult cuGraphExecDestroy(CUgraphExec executable) { IN_CONTEXT; return destroy(get(executable, GRAPH)); }

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  IN_CONTEXT;
  OWN(s, stream, STREAM);
  for (work *w = get(executable, GRAPH)->work; w; w = w->next) perform(w);
  return 0;
}

// The map is a hash of every argument and of the compute capability, so two are
// equal only if the driver was told the same.
static void mix(CUtensorMap *map, uint64_t value) {
  for (int i = 0; i < 16; i++) map->opaque[i] = (map->opaque[i] + value + i) * 0x9E3779B97F4A7C15;
}

#define TENSOR_PARAMETERS CUtensorMap *map, CUtensorMapDataType type, uint32_t rank, void *address, const uint64_t *dims, const uint64_t *strides

static CUresult encode(TENSOR_PARAMETERS, const uint32_t *steps, int interleave, int swizzle, int l2, int fill) {
  if ((uintptr_t)map % 128) crash("a tensor map is misaligned");
  REQUIRE(major(current) >= 9, CUDA_ERROR_NOT_SUPPORTED);
  *map = (CUtensorMap){{major(current), type, rank, (uintptr_t)address, interleave, swizzle, l2, fill}};
  REQUIRE(rank >= 1 && rank <= 5 && (uintptr_t)address % 16 == 0 && strides, INVALID_VALUE);
  for (uint32_t i = 0; i < rank; i++) {
    REQUIRE(dims[i] && steps[i] >= 1 && steps[i] <= 8 && (i == 0 || strides[i - 1] % 16 == 0), INVALID_VALUE);
    mix(map, dims[i]), mix(map, steps[i]), mix(map, i ? strides[i - 1] : 0);
  }
  return 0;
}

#define ENCODE IN_CONTEXT; failure = encode(map, type, rank, address, dims, strides, steps, interleave, swizzle, l2, fill); REQUIRE(!failure, failure)

CUresult cuTensorMapEncodeTiled(TENSOR_PARAMETERS, const uint32_t *box, const uint32_t *steps, int interleave, int swizzle, int l2, int fill) {
  ENCODE;
  for (uint32_t i = 0; i < rank; mix(map, box[i++])) REQUIRE(box[i] >= 1 && box[i] <= 256, INVALID_VALUE);
  return 0;
}

CUresult cuTensorMapEncodeIm2col(TENSOR_PARAMETERS, const int *lower, const int *upper, uint32_t channels, uint32_t pixels,
                                 const uint32_t *steps, int interleave, int swizzle, int l2, int fill) {
  ENCODE;
  for (uint32_t i = 0; i + 2 < rank; i++) mix(map, lower[i]), mix(map, upper[i]);
  return mix(map, channels), mix(map, pixels), 0;
}

#ifndef CUDA_120
CUresult cuTensorMapEncodeIm2colWide(TENSOR_PARAMETERS, int lower, int upper, uint32_t channels, uint32_t pixels,
                                     const uint32_t *steps, int interleave, int mode, int swizzle, int l2, int fill) {
  ENCODE;
  return mix(map, lower), mix(map, upper), mix(map, channels), mix(map, pixels), mix(map, mode), 0;
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size) {
  KERNEL(f, function);
  REQUIRE(index < (size_t)f->count, INVALID_VALUE);
  return *offset = f->offsets[index], *size = f->sizes[index], 0;
}
#endif
