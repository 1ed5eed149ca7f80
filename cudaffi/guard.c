#include "guard.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

__thread cf_thread *cf_self;

// The list only grows; the record of a thread that has ended is taken again.
static cf_thread *threads;
static pthread_key_t at_thread_exit;
static pthread_once_t key_once = PTHREAD_ONCE_INIT;

static void discharge(void *record) { __atomic_store_n(&((cf_thread *)record)->taken, 0, __ATOMIC_RELEASE); }

static void create_key(void) { pthread_key_create(&at_thread_exit, discharge); }

cf_thread *cf_enlist(void) {
  cf_thread *record = __atomic_load_n(&threads, __ATOMIC_SEQ_CST);
  while (record && __atomic_exchange_n(&record->taken, 1, __ATOMIC_ACQUIRE)) record = record->next;
  if (!record) {
    if (!(record = aligned_alloc(_Alignof(cf_thread), sizeof *record))) return NULL;
    *record = (cf_thread){.taken = 1};
    while (!__atomic_compare_exchange_n(&threads, &record->next, record, 0, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) {
    }
  }
  pthread_once(&key_once, create_key);
  pthread_setspecific(at_thread_exit, record);
  return cf_self = record;
}

int cf_rebind(const cf_object *object) {
  cf_driver driver = object->driver;
  CUcontext current = 0;
  return !CALL(cuCtxGetCurrent, &current) && current != object->context && !CALL(cuCtxSetCurrent, object->context);
}

// cf_retire closes the object to new calls and waits for those under way. It
// returns 0 if the object was closed already.
CF_HOT int cf_retire(cf_object *object) {
  if (!__atomic_exchange_n(&object->open, 0, __ATOMIC_SEQ_CST)) return 0;
  for (cf_thread *thread = __atomic_load_n(&threads, __ATOMIC_SEQ_CST); thread; thread = thread->next)
    for (int i = 0; i < CF_HELD; i++)
      while (__atomic_load_n(&thread->held[i], __ATOMIC_SEQ_CST) == (uintptr_t)object) usleep(20);
  return 1;
}

CF_HOT CUresult cf_destroy(cf_object *object, int is_retired) {
  if (!is_retired && !cf_retire(object)) return CF_CLOSED;
  cf_driver driver = object->driver;
  uintptr_t handle = object->handle;
  CUresult status = cf_bind(object);
  if (status) return status;
  switch (object->kind) {
  case CF_STREAM: return CALL(cuStreamDestroy_v2, handle);
  case CF_EVENT: return CALL(cuEventDestroy_v2, handle);
  case CF_MODULE: return CALL(cuModuleUnload, handle);
  case CF_GRAPH: return CALL(cuGraphExecDestroy, handle);
  // The driver does not promise to wait for work that uses the memory.
  case CF_MEMORY:
  case CF_POOL_MEMORY: return CALL(cuCtxSynchronize) ?: CALL(cuMemFree_v2, handle);
  case CF_HOST_MEMORY: return CALL(cuCtxSynchronize) ?: CALL(cuMemHostUnregister, (void *)handle);
  default: return CUDA_ERROR_INVALID_VALUE;
  }
}
