#include "guard.h"

CUresult cf_init(cf_driver driver) { return CALL(cuInit, 0); }

cf_result cf_driver_version(cf_driver driver) { return RESULT(int, CALL(cuDriverGetVersion, &value)); }

cf_result cf_device_count(cf_driver driver) { return RESULT(int, CALL(cuDeviceGetCount, &value)); }

CF_HOT cf_result cf_device(cf_driver driver, int ordinal) {
  return RESULT(CUdevice, CALL(cuDeviceGet, &value, ordinal));
}

CUresult cf_device_name(cf_driver driver, CUdevice device, char *name, int size) {
  return CALL(cuDeviceGetName, name, size, device);
}

CF_HOT cf_result cf_device_attribute(cf_driver driver, CUdevice device, int attribute) {
  return RESULT(int, CALL(cuDeviceGetAttribute, &value, attribute, device));
}

// Two attributes in one crossing, as the halves of the value.
CF_HOT cf_result cf_device_attribute_pair(cf_driver driver, CUdevice device, int high, int low) {
  int a = 0, b = 0;
  CUresult status = CALL(cuDeviceGetAttribute, &a, high, device) ?: CALL(cuDeviceGetAttribute, &b, low, device);
  return (cf_result){(uint64_t)a << 32 | (uint32_t)b, status};
}

CF_HOT cf_result cf_context_retain(cf_driver driver, CUdevice device) {
  return RESULT(CUcontext, CALL(cuDevicePrimaryCtxRetain, &value, device));
}

CF_HOT CUresult cf_context_release(cf_driver driver, CUdevice device) {
  return CALL(cuDevicePrimaryCtxRelease_v2, device);
}

CF_HOT CUresult cf_context_bind(cf_object *context) { return GUARD(context, NULL, NULL, CUDA_SUCCESS); }

// Another device's answer counts as a failure, so that it is asked again.
CF_HOT cf_result cf_context_device(cf_object *context, CUdevice own) {
  return RESULT(CUdevice, ANY_CONTEXT(context, NULL,
                                      CALL(cuCtxGetDevice, &value) ?: value == own ? 0 : CUDA_ERROR_INVALID_VALUE));
}

CUresult cf_context_synchronize(cf_object *context) { return GUARD(context, NULL, NULL, CALL(cuCtxSynchronize)); }
