// A libcuda.so.1 with one GPU that checks what it is given. It exports only the
// versioned names, and prints its counts of calls when the process ends.
// $FAKE_INIT_STATUS and $FAKE_LAUNCH_STATUS make those calls fail.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_VALUE = 1, INVALID_CONTEXT = 201, INVALID_HANDLE = 400 };

// Handles and addresses need all 64 bits, so that one cut to an int shows.
#define HANDLE(n) ((void *)(0x7a0000000000 + (n)))
#define CONTEXT HANDLE(1)
#define STREAM HANDLE(2)
#define EVENT HANDLE(3)
#define GRAPH HANDLE(4)
#define EXECUTABLE HANDLE(5)
#define HEAP 0x7f0000000000
#define REQUIRE(condition, status) if (!(condition)) return status

static __thread void *current;
static uint64_t heap_end = HEAP;
static long launches, encodes, captured, pending, most_pending;
static int capturing;

static int status_from(const char *variable) { return atoi(getenv(variable) ?: "0"); }
static int allocated(uint64_t address) { return address >= HEAP && address < heap_end; }

static int enqueue(void *stream) {
  REQUIRE(stream == STREAM, INVALID_HANDLE);
  if (++pending > most_pending) most_pending = pending;
  return 0;
}

__attribute__((destructor)) static void report(void) {
  fprintf(stderr, "launches=%ld encodes=%ld captured=%ld most_pending=%ld\n", launches, encodes,
          captured, most_pending);
}

int cuInit(unsigned flags) { return status_from("FAKE_INIT_STATUS"); }
int cuDeviceGetName(char *name, int size, int device) { return snprintf(name, size, "Fake"), 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { return *context = CONTEXT, 0; }
int cuCtxSetCurrent(void *context) { return current = context, 0; }
int cuCtxSynchronize(void) { return pending = 0; }
int cuStreamCreate(void **stream, unsigned flags) { return *stream = STREAM, 0; }
int cuStreamSynchronize(void *stream) { return enqueue(stream) ?: cuCtxSynchronize(); }
int cuEventCreate(void **event, unsigned flags) { return *event = EVENT, 0; }
int cuStreamBeginCapture_v2(void *stream, int mode) { return capturing = 1, 0; }
int cuStreamEndCapture(void *stream, void **graph) { return *graph = GRAPH, capturing = 0; }

int cuCtxGetDevice(int *device) {
  REQUIRE(current == CONTEXT, INVALID_CONTEXT);
  return *device = 0;
}

int cuDeviceGetAttribute(int *value, int which, int device) {
  REQUIRE(which == 75 || which == 76, INVALID_VALUE);
  return *value = which == 75 ? 9 : 0, 0;
}

int cuMemAlloc_v2(uint64_t *address, size_t size) {
  REQUIRE(current == CONTEXT, INVALID_CONTEXT);
  return *address = heap_end, heap_end += size, 0;
}

int cuPointerGetAttribute(int *value, int which, uint64_t address) {
  REQUIRE(which == 2 && allocated(address), INVALID_VALUE);
  return *value = 2, 0;
}

int cuEventRecord(void *event, void *stream) {
  REQUIRE(event == EVENT, INVALID_HANDLE);
  return enqueue(stream);
}

// A module, and its kernel, is the number of parameters in its PTX.
int cuModuleLoadData(int **module, const char *ptx) {
  *module = calloc(1, sizeof(int));
  for (; (ptx = strstr(ptx, ".param")); ptx++) ++**module;
  return 0;
}

int cuModuleGetFunction(int **kernel, int *module, const char *name) { return *kernel = module, 0; }

int cuLaunchKernel(int *kernel, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                   unsigned bz, unsigned shared, void *stream, uint64_t **parameters, void **extra) {
  REQUIRE(gx * gy * gz * bx * by * bz == 1 && !shared && !extra, INVALID_VALUE);
  for (int i = 0; i < *kernel; i++) REQUIRE(allocated(*parameters[i]), INVALID_VALUE);
  if (capturing) return captured++, 0;
  launches++;
  return status_from("FAKE_LAUNCH_STATUS") ?: enqueue(stream);
}

int cuGraphInstantiateWithFlags(void **executable, void *graph, uint64_t flags) {
  REQUIRE(graph == GRAPH, INVALID_HANDLE);
  return *executable = EXECUTABLE, 0;
}

int cuGraphLaunch(void *executable, void *stream) {
  REQUIRE(executable == EXECUTABLE, INVALID_HANDLE);
  return enqueue(stream);
}

int cuTensorMapEncodeTiled(void *map, int type, uint32_t rank, uint64_t address, uint64_t *dims,
                           uint64_t *strides, uint32_t *box, uint32_t *steps, int interleave,
                           int swizzle, int l2_promotion, int fill) {
  REQUIRE((uintptr_t)map % 64 == 0 && rank == 2 && !interleave && !fill, INVALID_VALUE);
  REQUIRE(box[0] == 64 && box[1] == 64 && steps[0] == 1 && steps[1] == 1, INVALID_VALUE);
  REQUIRE(allocated(address) && allocated(address + dims[1] * strides[0] - 1), INVALID_VALUE);
  int single = type == 7 && dims[0] == 128 && strides[0] == 512 && !swizzle && !l2_promotion;
  int product = type == 6 && dims[0] == 512 && strides[0] == 1024 && l2_promotion == 2;
  REQUIRE(single || (product && (swizzle == 0 || swizzle == 3)), INVALID_VALUE);
  return encodes++, 0;
}
