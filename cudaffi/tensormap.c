// Go aligns nothing beyond 8 bytes, so each map is encoded into an aligned
// local and copied out. Go has checked the arrays' lengths against the rank.
#include "guard.h"

#include <string.h>

#define ENCODE(call)                                                                                       \
  CUtensorMap map;                                                                                         \
  CUresult encoded = t->any_context ? ANY_CONTEXT(context, NULL, call) : GUARD(context, NULL, NULL, call); \
  if (!encoded) memcpy(out, &map, sizeof map);                                                             \
  return encoded

// The driver is never given a null array, not even for the empty strides of rank 1.
static const uint32_t every_element[5] = {1, 1, 1, 1, 1};
#define TENSOR t->element, t->rank, (void *)t->address, dims, strides ?: dims
#define STEPS steps ?: every_element, t->interleave
#define ACCESS t->swizzle, t->l2, t->fill

CF_HOT CUresult cf_encode_tiled(cf_object *context, uint64_t *out, cf_tensor *t, uint64_t *dims, uint64_t *strides,
                                uint32_t *steps, uint32_t *box) {
  ENCODE(CALL(cuTensorMapEncodeTiled, &map, TENSOR, box, STEPS, ACCESS));
}

CF_HOT CUresult cf_encode_im2col(cf_object *context, uint64_t *out, cf_tensor *t, uint64_t *dims, uint64_t *strides,
                                 uint32_t *steps, int *lower, int *upper, uint32_t channels, uint32_t pixels) {
  ENCODE(CALL(cuTensorMapEncodeIm2col, &map, TENSOR, lower, upper, channels, pixels, STEPS, ACCESS));
}

CF_HOT CUresult cf_encode_im2col_wide(cf_object *context, uint64_t *out, cf_tensor *t, uint64_t *dims,
                                      uint64_t *strides, uint32_t *steps, int lower, int upper, uint32_t channels,
                                      uint32_t pixels, int mode) {
  if (!context->driver) return CF_CLOSED;
  if (!cf_table(context->driver)->cuTensorMapEncodeIm2colWide) return CUDA_ERROR_NOT_SUPPORTED;
  ENCODE(CALL(cuTensorMapEncodeIm2colWide, &map, TENSOR, lower, upper, channels, pixels, STEPS, mode, ACCESS));
}
