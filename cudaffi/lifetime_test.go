package cudaffi_test

import (
	"errors"
	"runtime"
	"sync"
	"testing"

	"github.com/perfbot/perfbot/cudaffi"
)

// world is one of everything, and every call that needs each.
type world struct {
	close map[string]func() error
	uses  map[string][]func() error
}

func newWorld(r rig) world {
	s, event, module := r.stream, must(r.ctx.NewTimingEvent()), r.echoModule(1)
	buffer, host, f := must(cudaffi.AllocAsync[byte](s, 1)), must(cudaffi.AllocHost[byte](r.ctx, 1)), must(module.Function("echo"))
	view := must(buffer.Slice(0, 1))
	launch := func() error { return s.Launch(f, one, view.Arg(), cudaffi.Scalar(true)) }
	var batch cudaffi.Batch
	r.ok(batch.Add(f, one, buffer.Arg(), cudaffi.Scalar(true)), event.Record(s), s.Synchronize())
	launchBatch := func() error { return s.LaunchBatch(&batch) }
	graph := must(s.Capture(launchBatch))
	replay := func() error { return s.LaunchGraph(graph) }
	record, upload := func() error { return event.Record(s) }, func() error { return buffer.UploadAsync(s, host) }
	w := world{
		close: map[string]func() error{"stream": s.Close, "event": event.Close, "module": module.Close, "buffer": buffer.Close, "host": host.Close, "graph": graph.Close, "context": r.ctx.Close},
		uses: map[string][]func() error{
			"stream": {s.Synchronize, launch, launchBatch, replay, record, upload, func() error { return errorOf(s.Query()) }},
			"event":  {record, event.Synchronize, func() error { return s.Wait(event) }, func() error { return errorOf(event.Query()) }},
			"module": {launch, launchBatch, replay, func() error { return errorOf(module.Function("echo")) }, func() error { return errorOf(f.Attribute(cudaffi.FunctionRegisters)) }},
			"buffer": {launch, launchBatch, replay, upload, func() error { return view.Download(s, make([]byte, 1)) }, func() error { return view.ZeroAsync(s) }},
			"host":   {upload},
			"graph":  {replay},
		},
	}
	all := []func() error{
		r.ctx.Synchronize, r.ctx.MakeCurrent, func() error { return errorOf(r.ctx.CurrentDevice()) }, func() error { return errorOf(r.ctx.NewStream()) },
		func() error { return errorOf(r.ctx.MemoryType(buffer.Ptr())) }, func() error { return errorOf(cudaffi.Alloc[byte](r.ctx, 1)) },
	}
	if r.ctx.ComputeCapability().AtLeast(9, 0) {
		all = append(all, func() error { return r.ctx.EncodeTiled(new(cudaffi.TensorMap), matrix(buffer.Ptr())) })
	}
	for _, uses := range w.uses {
		all = append(all, uses...)
	}
	w.uses["context"] = all
	return w
}

func TestUseAfterClose(t *testing.T) {
	onBoth(t, func(base rig) {
		for _, name := range []string{"stream", "event", "module", "buffer", "host", "graph", "context"} {
			w := newWorld(newRig(base.T, base.driver, 0))
			for _, use := range w.uses[name] {
				base.ok(use())
			}
			base.ok(w.close[name]())
			for i, use := range append(w.uses[name], w.close[name]) {
				if err := use(); !errors.Is(err, cudaffi.ErrClosed) {
					base.Errorf("use %d of a closed %s: %v", i, name, err)
				}
			}
		}
	})
}

// The fake aborts if it is handed a destroyed handle.
func TestCloseRacesWithUse(t *testing.T) {
	onBoth(t, func(base rig) {
		for range 5 {
			for _, name := range []string{"stream", "event", "module", "host", "graph", "context"} {
				r := newRig(base.T, base.driver, 0)
				w := newWorld(r)
				var users sync.WaitGroup
				underWay := make(chan struct{})
				signal := sync.OnceFunc(func() { close(underWay) })
				for _, use := range w.uses[name] {
					users.Go(func() {
						// Bounded, because the driver's locks are not fair.
						for range 50 {
							if err := use(); err != nil {
								r.fails(cudaffi.ErrClosed, err)
							}
							signal()
						}
					})
				}
				<-underWay
				r.ok(w.close[name]())
				users.Wait()
			}
		}
	})
}

// The fake's Synchronize takes a while, and then checks that its stream is still there.
func TestCloseWaitsForCallsUnderWay(t *testing.T) {
	r := onFake(t)
	for range 100 {
		s, done := must(r.ctx.NewStream()), make(chan error)
		go func() {
			err := s.Synchronize()
			for done <- err; err == nil; err = s.Synchronize() {
			}
			done <- err
		}()
		r.ok(<-done, s.Close())
		r.fails(cudaffi.ErrClosed, <-done)
	}
}

func TestEveryCallWorksOnAThreadWithNoContext(t *testing.T) {
	onBoth(t, func(r rig) {
		for _, use := range newWorld(r).uses["context"] {
			onNewThreads(func() { r.fails(nil, use()) })
		}
	})
}

func TestNilArguments(t *testing.T) {
	r := onFake(t)
	event, buffer, f := must(r.ctx.NewEvent()), must(cudaffi.Alloc[byte](r.ctx, 1)), r.echo()
	var none *cudaffi.Buffer[byte]
	r.fails(cudaffi.ErrClosed, event.Record(nil), r.stream.Wait(nil), errorOf(event.Since(nil)), r.stream.Launch(nil, one),
		r.stream.LaunchBatch(nil), r.stream.LaunchGraph(nil), buffer.Upload(nil, []byte{0}), buffer.UploadAsync(r.stream, nil),
		buffer.DownloadAsync(r.stream, nil), buffer.CopyAsync(r.stream, nil), none.ZeroAsync(r.stream), none.Close(), buffer.FreeAsync(nil),
		errorOf(cudaffi.AllocAsync[byte](nil, 1)), r.ctx.EncodeTiled(nil, matrix(0)), r.ctx.EncodeTiled(new(cudaffi.TensorMap), nil),
		r.stream.Launch(f, one, none.Arg()), r.stream.Launch(f, one, cudaffi.Value[int](nil)), r.stream.Launch(f, one, cudaffi.Foreign(nil)),
		new(cudaffi.Stream).Synchronize(), new(cudaffi.Event).Close())
}

func TestContextCloseFreesEverything(t *testing.T) {
	r := onFake(t)
	before, _, _ := r.ctx.MemoryInfo()
	other := newRig(t, r.driver, 0)
	w := newWorld(other)
	r.ok(w.close["event"](), must(cudaffi.AllocAsync[byte](other.stream, 1)).FreeAsync(other.stream))
	r.fails(cudaffi.ErrClosed, errorOf(other.stream.Capture(func() error { return cudaffi.ErrClosed })))
	var makers sync.WaitGroup
	for range 4 {
		makers.Go(func() {
			for errorOf(other.ctx.NewEvent()) == nil {
			}
		})
	}
	runtime.Gosched()
	r.ok(other.ctx.Close())
	makers.Wait()
	after, _, _ := r.ctx.MemoryInfo()
	r.equal(after, before)
}

func TestManyGoroutinesOnEveryDevice(t *testing.T) {
	onBoth(t, func(base rig) {
		var all sync.WaitGroup
		for ordinal := range must(base.driver.DeviceCount()) {
			r := newRig(base.T, base.driver, ordinal)
			f := r.echo(8)
			for id := range 8 {
				all.Go(func() {
					s, event, got := must(r.ctx.NewStream()), must(r.ctx.NewEvent()), make([]int, 1)
					out := must(cudaffi.Alloc[int](r.ctx, 1))
					for i := range 100 {
						r.fails(nil, s.Launch(f, one, out.Arg(), cudaffi.Scalar(id<<16+i)))
						runtime.Gosched()
						r.fails(nil, event.Record(s))
						runtime.Gosched()
						r.equal(must(r.ctx.CurrentDevice()).Ordinal(), ordinal)
						r.fails(nil, out.Download(s, got))
						r.equal(got[0], id<<16+i)
					}
				})
			}
		}
		all.Wait()
	})
}

func TestMixingDevicesAndDrivers(t *testing.T) {
	a := onFake(t)
	b, stranger := newRig(t, a.driver, 1), onFake(t)
	f, here, there := a.echo(), must(cudaffi.Alloc[byte](a.ctx, 1)), must(cudaffi.Alloc[byte](b.ctx, 1))
	var batch cudaffi.Batch
	a.ok(batch.Add(f, one, here.Arg()))
	a.fails(cudaffi.ErrArgument, b.stream.Launch(f, one, here.Arg()), a.stream.Launch(f, one, there.Arg()), b.stream.LaunchBatch(&batch),
		batch.Add(b.echo(), one, there.Arg()), stranger.stream.Launch(f, one, here.Arg()), must(a.ctx.NewEvent()).Record(stranger.stream))
	a.ok(here.Upload(a.stream, []byte{42}), there.CopyAsync(b.stream, here), b.stream.Wait(must(a.ctx.NewEvent())))
	a.equal(download(b, there), "[42]")
}
