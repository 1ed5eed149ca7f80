#include "guard.h"

CF_HOT cf_result cf_stream_create(cf_object *context) {
  return RESULT(CUstream, GUARD(context, NULL, NULL, CALL(cuStreamCreate, &value, CU_STREAM_NON_BLOCKING)));
}

CF_HOT CUresult cf_stream_query(cf_object *stream) {
  return GUARD(stream, NULL, NULL, CALL(cuStreamQuery, stream->handle));
}

CF_HOT CUresult cf_stream_synchronize(cf_object *stream) {
  return GUARD(stream, NULL, NULL, CALL(cuStreamSynchronize, stream->handle));
}

CF_HOT CUresult cf_stream_wait(cf_object *stream, cf_object *event) {
  return GUARD(stream, event, NULL, CALL(cuStreamWaitEvent, stream->handle, event->handle, 0));
}

static CUresult follow(cf_driver driver, CUstream stream, CUstream producer) {
  CUevent event = 0;
  CUresult status = CALL(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING);
  if (status) return status;
  status = CALL(cuEventRecord, event, producer) ?: CALL(cuStreamWaitEvent, stream, event, 0);
  CUresult destroyed = CALL(cuEventDestroy_v2, event);
  return status ?: destroyed;
}

// Makes the stream wait, on the device, for the work now queued on producer.
CUresult cf_stream_follow(cf_object *stream, CUstream producer) {
  return GUARD(stream, NULL, NULL, follow(driver, stream->handle, producer));
}

CF_HOT cf_result cf_event_create(cf_object *context, unsigned flags) {
  return RESULT(CUevent, GUARD(context, NULL, NULL, CALL(cuEventCreate, &value, flags)));
}

CF_HOT CUresult cf_event_record(cf_object *event, cf_object *stream) {
  return ANY_CONTEXT(event, stream, CALL(cuEventRecord, event->handle, stream->handle));
}

CF_HOT CUresult cf_event_query(cf_object *event) { return ANY_CONTEXT(event, NULL, CALL(cuEventQuery, event->handle)); }

CF_HOT CUresult cf_event_synchronize(cf_object *event) {
  return ANY_CONTEXT(event, NULL, CALL(cuEventSynchronize, event->handle));
}

CUresult cf_event_elapsed(cf_object *start, cf_object *end, float *milliseconds) {
  return GUARD(end, start, NULL, CALL(cuEventElapsedTime, milliseconds, start->handle, end->handle));
}
