// See fakedriver.go. This file has devices, contexts, streams and events.
#include "../../../abi.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef DEVICES
#define DEVICES 2
#endif
#ifndef INIT_STATUS
#define INIT_STATUS 0
#endif

// The compiler checks each definition against the binding's own list.
#define DECLARE(symbol, parameters) CUresult symbol parameters;
CF_REQUIRED_FUNCTIONS(DECLARE)
CF_OPTIONAL_FUNCTIONS(DECLARE)

enum { INVALID_VALUE = 1, OUT_OF_MEMORY = 2, INVALID_DEVICE = 101, INVALID_CONTEXT = 201, INVALID_PTX = 218,
       INVALID_HANDLE = 400, ILLEGAL_STATE = 401, NOT_FOUND = 500, ALREADY_REGISTERED = 712, CAPTURE_UNSUPPORTED = 900 };
enum kind { DESTROYED, STREAM, EVENT, MEMORY, HOST, MODULE, FUNCTION, GRAPH };
enum { CONTEXT_BASE = 0x100, LEGACY_STREAM = 1, TOTAL_MEMORY = 1 << 30 };

typedef struct object {
  enum kind kind;
  int device, timing, count;
  char *data;
  size_t size, *sizes, *offsets;
  struct object *next, *module, *capture;
  struct work *work, **last_work;
} object;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static __thread int current = -1;
static int retained[2], capture_count[2], live;
static object *allocations;
static struct { char symbol[64]; int after, status; } fault;

static void unlock(int *unused) { pthread_mutex_unlock(&lock); }

static CUresult injected(const char *symbol) {
  return !strcmp(symbol, fault.symbol) && fault.after-- == 0 ? fault.status : 0;
}

#define REQUIRE(condition, status) if (!(condition)) return status
#define ENTER                                                                     \
  int locked __attribute__((cleanup(unlock))) = pthread_mutex_lock(&lock);        \
  CUresult failure = injected(__func__);                                          \
  REQUIRE(!failure, failure)
#define IN_CONTEXT ENTER; REQUIRE(current >= 0 && retained[current], INVALID_CONTEXT)
// Declares the object behind a handle, which must be of the current context.
#define OWN(name, handle, kind) object *name = get(handle, kind); REQUIRE(name->device == current, INVALID_HANDLE)

static void crash(const char *why) {
  fprintf(stderr, "fake driver: %s\n", why);
  abort();
}

static object *get(uintptr_t handle, enum kind kind) {
  object *o = (object *)handle;
  if (!o || o->kind != kind || !retained[o->device]) crash("a handle is null, destroyed or of another kind");
  return o;
}

static object *make(enum kind kind, uintptr_t *handle) {
  object *o = calloc(1, sizeof *o); // never freed, so that a stale handle is recognised
  *o = (object){.kind = kind, .device = current, .last_work = &o->work};
  live += kind != FUNCTION;
  if (handle) *handle = (uintptr_t)o;
  return o;
}

static CUresult destroy(object *o) {
  o->kind = DESTROYED;
  live--;
  return 0;
}

static int major(CUdevice device) {
#if defined NO_TENSOR_MAPS
  return 8;
#elif defined MIXED_DEVICES
  return 9 + device;
#else
  return 9;
#endif
}

CUresult cuInit(unsigned flags) { return flags ? INVALID_VALUE : INIT_STATUS; }

CUresult cuDriverGetVersion(int *version) {
#ifdef CUDA_120
  *version = 12000;
#else
  *version = 13020;
#endif
  return 0;
}

CUresult cuDeviceGetCount(int *count) { return *count = DEVICES, 0; }

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  REQUIRE(ordinal >= 0 && ordinal < DEVICES, INVALID_DEVICE);
  return *device = ordinal, 0;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) { return snprintf(name, size, "Fake GPU %d", device), 0; }

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  ENTER;
  REQUIRE(attribute > 0 && attribute < 200, INVALID_VALUE);
  *value = attribute == 10 ? 32 : attribute == 75 ? major(device) : attribute == 76 ? 0 : attribute == 127 ? major(device) >= 9 : 1;
  return 0;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  ENTER;
  return retained[device]++, *context = CONTEXT_BASE + device, 0;
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
  ENTER;
  if (retained[device]-- == 0) crash("a context was released twice");
  return 0;
}

CUresult cuCtxGetCurrent(CUcontext *context) { return *context = current < 0 ? 0 : CONTEXT_BASE + current, 0; }
CUresult cuCtxSetCurrent(CUcontext context) { return current = context ? context - CONTEXT_BASE : -1, 0; }
CUresult cuCtxGetDevice(CUdevice *device) { IN_CONTEXT; return *device = current, 0; }
CUresult cuCtxSynchronize(void) { IN_CONTEXT; return capture_count[current] ? CAPTURE_UNSUPPORTED : 0; }

static object *capture_of(object *o) { return o->capture && o->capture->capture ? o->capture : NULL; }

CUresult cuStreamCreate(CUstream *stream, unsigned flags) { IN_CONTEXT; return make(STREAM, stream), 0; }
CUresult cuStreamDestroy_v2(CUstream stream) { IN_CONTEXT; OWN(s, stream, STREAM); return destroy(s); }
CUresult cuStreamQuery(CUstream stream) { IN_CONTEXT; OWN(s, stream, STREAM); return 0; }

CUresult cuStreamSynchronize(CUstream stream) {
  IN_CONTEXT;
  OWN(s, stream, STREAM);
  REQUIRE(!capture_of(s), CAPTURE_UNSUPPORTED);
  // Other threads run meanwhile, and must not destroy the stream.
  pthread_mutex_unlock(&lock);
  usleep(20);
  pthread_mutex_lock(&lock);
  return get(stream, STREAM), 0;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  IN_CONTEXT;
  OWN(s, stream, STREAM);
  s->capture = capture_of(get(event, EVENT)) ?: s->capture;
  return 0;
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  IN_CONTEXT;
  make(EVENT, event)->timing = !(flags & CU_EVENT_DISABLE_TIMING);
  return 0;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  IN_CONTEXT;
  OWN(e, event, EVENT);
  if (stream == LEGACY_STREAM) return 0;
  OWN(s, stream, STREAM);
  return e->capture = s->capture, 0;
}

CUresult cuEventDestroy_v2(CUevent event) { IN_CONTEXT; OWN(e, event, EVENT); return destroy(e); }
CUresult cuEventQuery(CUevent event) { IN_CONTEXT; OWN(e, event, EVENT); return 0; }
CUresult cuEventSynchronize(CUevent event) { IN_CONTEXT; OWN(e, event, EVENT); return 0; }

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  IN_CONTEXT;
  REQUIRE(get(start, EVENT)->timing && get(end, EVENT)->timing, INVALID_HANDLE);
  return *milliseconds = 1.5, 0;
}

#include "work.c"
