package cudaffi

// #include "binding.h"
import "C"

import "sync/atomic"

// Stream is a queue of device work, which runs in order.
type Stream struct {
	resource
	capture atomic.Pointer[capture] // nil unless work is being captured
}

// NewStream creates a stream that does not wait for CUDA's legacy default stream.
func (c *Context) NewStream() (*Stream, error) {
	s := new(Stream)
	err := s.create(c, C.CF_STREAM, "create a stream", func() C.cf_result { return C.cf_stream_create(&c.c) })
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Handle is the CUstream, for other CUDA libraries.
func (s *Stream) Handle() uintptr {
	if s == nil {
		return 0
	}
	return uintptr(s.c.handle)
}

// Query reports whether all the stream's work has finished.
func (s *Stream) Query() (bool, error) {
	const action = "query the stream"
	if s == nil {
		return false, failure(action, ErrClosed)
	}
	return checkDone(action, C.cf_stream_query(&s.c))
}

// Synchronize waits for the stream's work. It is where a kernel's failure
// usually shows.
func (s *Stream) Synchronize() error {
	const action = "synchronize the stream"
	if s == nil {
		return failure(action, ErrClosed)
	}
	return check(action, C.cf_stream_synchronize(&s.c))
}

// Wait makes the stream's later work wait for the event, which may be of
// another device. It does not block the caller.
func (s *Stream) Wait(e *Event) error {
	const action = "wait for an event"
	if s == nil || e == nil {
		return failure(action, ErrClosed)
	}
	if status := C.cf_stream_wait(&s.c, &e.c); status != C.CUDA_SUCCESS {
		return statusError(action, status)
	}
	if c := e.capture.Load(); c != nil {
		c.join(s)
	}
	return nil
}

// Close destroys the stream. Work that is queued still runs.
func (s *Stream) Close() error {
	const action = "close the stream"
	if s == nil {
		return failure(action, ErrClosed)
	}
	return s.close(action)
}
