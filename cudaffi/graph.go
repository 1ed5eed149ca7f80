package cudaffi

// #include "binding.h"
import "C"

import (
	"cmp"
	"sync"
)

// Graph is captured work that can be replayed with one driver call.
type Graph struct {
	resource
	uses      dependencies
	launching sync.Mutex // the driver does not synchronise the use of one graph
}

// Capture calls queue, and returns as a graph the work that it queued on s, or
// on streams that it made wait for s. None of that work runs now.
//
// Arguments are frozen as they were captured. queue cannot wait for the
// captured streams or copy Go slices, and no goroutine may synchronize the
// whole context meanwhile.
func (s *Stream) Capture(queue func() error) (graph *Graph, err error) {
	const action = "capture a graph"
	if s == nil || !s.isOpen() {
		return nil, failure(action, ErrClosed)
	}
	if queue == nil {
		return nil, badArgument(action, "the function that queues the work is nil")
	}
	c := &capture{streams: []*Stream{s}}
	if !s.capture.CompareAndSwap(nil, c) {
		return nil, failure(action+": the stream is being captured already", ErrIllegalState)
	}
	frees := &s.ctx.device.driver.frees
	frees.beginCapture()
	defer frees.endCapture()
	if err := check(action, C.cf_capture_begin(&s.c)); err != nil {
		c.end()
		return nil, err
	}
	returned := false
	defer func() { // also after a panic, which would leave the stream unusable
		g := new(Graph)
		endErr := g.create(s.ctx, C.CF_GRAPH, action, func() C.cf_result { return C.cf_capture_end(&s.c) })
		g.uses = c.end()
		if err = cmp.Or(err, endErr); err == nil && returned {
			graph = g
		} else if endErr == nil {
			g.Close()
		}
	}()
	err = queue()
	returned = true
	return nil, err
}

// LaunchGraph queues the graph's work.
func (s *Stream) LaunchGraph(g *Graph) error {
	const action = "launch a graph"
	if g == nil || !g.isOpen() {
		return failure(action, ErrClosed)
	}
	if err := s.refuseCapture(action); err != nil {
		return err
	}
	g.launching.Lock()
	defer g.launching.Unlock()
	code := &g.ctx.device.driver.code
	code.RLock()
	defer code.RUnlock()
	if err := g.uses.check(action); err != nil {
		return err
	}
	return check(action, C.cf_graph_launch(&s.c, &g.c))
}

// Handle is the CUgraphExec, for other CUDA libraries.
func (g *Graph) Handle() uintptr {
	if g == nil {
		return 0
	}
	return uintptr(g.c.handle)
}

// Close destroys the graph. Replays that are queued still run.
func (g *Graph) Close() error {
	const action = "close the graph"
	if g == nil {
		return failure(action, ErrClosed)
	}
	return g.close(action)
}

// refuseCapture fails if s cannot do something that a graph cannot hold.
func (s *Stream) refuseCapture(action string) error {
	if s == nil || !s.isOpen() {
		return failure(action, ErrClosed)
	}
	if s.capture.Load() != nil {
		return failure(action, ErrStreamCaptureUnsupported)
	}
	return nil
}

// capture collects what a graph will depend on.
type capture struct {
	lock    sync.Mutex
	streams []*Stream // nil once the capture has ended
	uses    dependencies
}

// join follows the driver, which draws a stream into a capture when it waits
// for an event of that capture.
func (c *capture) join(s *Stream) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.streams != nil && s.capture.CompareAndSwap(nil, c) {
		c.streams = append(c.streams, s)
	}
}

func (c *capture) use(resources ...*resource) {
	c.lock.Lock()
	defer c.lock.Unlock()
	for _, r := range resources {
		c.uses.add(r)
	}
}

func (c *capture) useLaunch(f *Function, args []Arg) {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.uses.addLaunch(f, args)
}

func (c *capture) end() dependencies {
	c.lock.Lock()
	defer c.lock.Unlock()
	for _, s := range c.streams {
		s.capture.Store(nil)
	}
	uses := c.uses
	c.streams, c.uses = nil, dependencies{}
	return uses
}
