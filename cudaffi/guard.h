// A guard keeps the objects of a call alive and makes their context current.
//
// Each thread publishes the objects that it is using and then checks that they
// are open; a closer marks its object closed and then waits for the threads
// that published it. These are hazard pointers: one fence a call, where
// reference counts would take two atomic operations for every object and
// bounce their cache lines between cores.
#ifndef CUDAFFI_GUARD_H
#define CUDAFFI_GUARD_H

#include "binding.h"

enum { CF_HELD = 3 };

typedef struct cf_thread {
  _Alignas(64) uintptr_t held[CF_HELD]; // compared by others, never followed
  int taken;
  struct cf_thread *next;
} cf_thread;

extern __thread cf_thread *cf_self __attribute__((tls_model("initial-exec")));
cf_thread *cf_enlist(void);

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define CF_INLINE static inline __attribute__((always_inline))

CF_INLINE const cf_functions *cf_table(cf_driver driver) { return &((cf_driver_state *)driver)->functions; }

CF_INLINE const cf_functions *cf_counted(cf_driver driver) {
  cf_driver_state *state = (cf_driver_state *)driver;
  if (UNLIKELY(__atomic_load_n(&state->counting, __ATOMIC_RELAXED)))
    __atomic_add_fetch(&state->calls, 1, __ATOMIC_RELAXED);
  return &state->functions;
}

// Every call into the driver goes through CALL, with `driver` in scope.
#define CALL(symbol, ...) (cf_counted(driver)->symbol(__VA_ARGS__))

// The driver is asked each time, since other code in the process may have
// changed the thread's context.
CF_INLINE CUresult cf_bind(const cf_object *object) {
  cf_driver driver = object->driver;
  CUcontext current = 0;
  CUresult status = CALL(cuCtxGetCurrent, &current);
  return UNLIKELY(current != object->context) && !status ? CALL(cuCtxSetCurrent, object->context) : status;
}

CF_INLINE CUresult cf_usable(const cf_object *object, cf_driver driver) {
  if (UNLIKELY(!object)) return CUDA_SUCCESS;
  if (UNLIKELY(!__atomic_load_n(&object->open, __ATOMIC_RELAXED))) return CF_CLOSED;
  return UNLIKELY(object->driver != driver) ? CF_OTHER_DRIVER : CUDA_SUCCESS;
}

// cf_hold must be followed by cf_leave, even when it fails. b and c may be null.
CF_INLINE CUresult cf_hold(const cf_object *a, const cf_object *b, const cf_object *c) {
  cf_thread *self = cf_self;
  if (UNLIKELY(!self) && !(self = cf_enlist())) return CF_NO_MEMORY;
  __atomic_store_n(&self->held[0], (uintptr_t)a, __ATOMIC_RELAXED);
  __atomic_store_n(&self->held[1], (uintptr_t)b, __ATOMIC_RELAXED);
  __atomic_store_n(&self->held[2], (uintptr_t)c, __ATOMIC_RELAXED);
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  return cf_usable(a, a->driver) ?: cf_usable(b, a->driver) ?: cf_usable(c, a->driver);
}

CF_INLINE CUresult cf_leave(CUresult status) {
  cf_thread *self = cf_self;
  if (UNLIKELY(!self)) return status;
#pragma GCC unroll 3
  for (int i = 0; i < CF_HELD; i++) __atomic_store_n(&self->held[i], 0, __ATOMIC_RELEASE);
  return status;
}

// GUARD evaluates `calls`, a status, in a's context with a, b and c held.
// `x ?: y` runs y only if x succeeded.
#define GUARD(a, b, c, calls)                               \
  ({                                                        \
    cf_driver driver __attribute__((unused)) = (a)->driver; \
    cf_leave(cf_hold(a, b, c) ?: cf_bind(a) ?: (calls));    \
  })

// Reports whether it had to make the object's context current, and could.
int cf_rebind(const cf_object *object);

// ANY_CONTEXT is GUARD for a call that gives the same answer in whatever
// context it succeeds. It saves asking for the current one unless the call fails.
#define ANY_CONTEXT(a, b, call)                                                                  \
  ({                                                                                             \
    cf_driver driver = (a)->driver;                                                              \
    CUresult status = cf_hold(a, b, NULL) ?: (call);                                             \
    if (UNLIKELY(status > 0) && status != CUDA_ERROR_NOT_READY && cf_rebind(a)) status = (call); \
    cf_leave(status);                                                                            \
  })

// RESULT declares `value`, evaluates `status`, which fills it, and yields both.
#define RESULT(type, status)     \
  ({                             \
    type value = 0;              \
    CUresult outcome = (status); \
    (cf_result){value, outcome}; \
  })

#endif
