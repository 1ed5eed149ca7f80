package cudaffi

/*
#cgo noescape cf_event_elapsed
#cgo nocallback cf_event_elapsed
#include "binding.h"
*/
import "C"

import (
	"sync/atomic"
	"time"
)

// Event marks a point in a stream.
type Event struct {
	resource
	capture atomic.Pointer[capture] // the capture in which it was last recorded, if any
}

// NewEvent creates an event for ordering work. It takes no time stamp, which
// makes it much cheaper to record.
func (c *Context) NewEvent() (*Event, error) { return c.newEvent(C.CU_EVENT_DISABLE_TIMING) }

// NewTimingEvent creates an event that also works with [Event.Since].
func (c *Context) NewTimingEvent() (*Event, error) { return c.newEvent(0) }

func (c *Context) newEvent(flags C.uint) (*Event, error) {
	e := new(Event)
	err := e.create(c, C.CF_EVENT, "create an event", func() C.cf_result { return C.cf_event_create(&c.c, flags) })
	if err != nil {
		return nil, err
	}
	return e, nil
}

// Handle is the CUevent, for other CUDA libraries.
func (e *Event) Handle() uintptr {
	if e == nil {
		return 0
	}
	return uintptr(e.c.handle)
}

// Record places the event after the work now queued on s.
func (e *Event) Record(s *Stream) error {
	const action = "record the event"
	if e == nil || s == nil {
		return failure(action, ErrClosed)
	}
	if status := C.cf_event_record(&e.c, &s.c); status != C.CUDA_SUCCESS {
		return statusError(action, status)
	}
	if c := s.capture.Load(); c != e.capture.Load() {
		e.capture.Store(c)
	}
	return nil
}

// Query reports whether the work before the event has finished.
func (e *Event) Query() (bool, error) {
	const action = "query the event"
	if e == nil {
		return false, failure(action, ErrClosed)
	}
	return checkDone(action, C.cf_event_query(&e.c))
}

// Synchronize waits for the work before the event.
func (e *Event) Synchronize() error {
	const action = "synchronize the event"
	if e == nil {
		return failure(action, ErrClosed)
	}
	return check(action, C.cf_event_synchronize(&e.c))
}

// Since is the device's time from start to e, good to about half a microsecond.
// Both must be timing events that have finished.
func (e *Event) Since(start *Event) (time.Duration, error) {
	const action = "get the time between events"
	if e == nil || start == nil {
		return 0, failure(action, ErrClosed)
	}
	var ms C.float
	err := check(action, C.cf_event_elapsed(&start.c, &e.c, &ms))
	return time.Duration(float64(ms) * float64(time.Millisecond)), err
}

// Close destroys the event.
func (e *Event) Close() error {
	const action = "close the event"
	if e == nil {
		return failure(action, ErrClosed)
	}
	return e.close(action)
}
