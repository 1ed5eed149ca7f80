package cudaffi_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/perfbot/perfbot/cudaffi"
	"github.com/perfbot/perfbot/cudaffi/internal/fakedriver"
)

// rig is a context with a stream, closed when the test ends.
type rig struct {
	*testing.T
	driver *cudaffi.Driver
	ctx    *cudaffi.Context
	stream *cudaffi.Stream
}

func newRig(t *testing.T, driver *cudaffi.Driver, ordinal int) rig {
	ctx := must(must(driver.Device(ordinal)).Retain())
	t.Cleanup(func() {
		if err := ctx.Close(); err != nil && !errors.Is(err, cudaffi.ErrClosed) {
			t.Error(err)
		}
	})
	return rig{t, driver, ctx, must(ctx.NewStream())}
}

func onFake(t *testing.T, options ...string) rig {
	return newRig(t, must(cudaffi.OpenLibrary(fakedriver.Build(t, options...))), 0)
}

// keepGPUContext spares each test the creation of the primary context.
var keepGPUContext sync.Once

func onGPU(t *testing.T) rig {
	driver, err := cudaffi.Open()
	if errors.Is(err, cudaffi.ErrNoDriver) || errors.Is(err, cudaffi.ErrNoDevice) {
		skipUnlessRequired(t, "needs a GPU: ", err)
	}
	keepGPUContext.Do(func() { must(must(must(driver, err).Device(0)).Retain()) })
	return newRig(t, must(driver, err), 0)
}

func skipUnlessRequired(t *testing.T, why ...any) {
	t.Helper()
	if fakedriver.GPUOnly() {
		t.Fatal(why...)
	}
	t.Skip(why...)
}

// onBoth runs a test on the fake and on the GPU, which also keeps the fake honest.
func onBoth(t *testing.T, test func(r rig)) {
	t.Run("fake", func(t *testing.T) { test(onFake(t)) })
	t.Run("GPU", func(t *testing.T) { test(onGPU(t)) })
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func (r rig) ok(errs ...error) {
	r.Helper()
	if err := errors.Join(errs...); err != nil {
		r.Fatal(err)
	}
}

// fails checks that every one of errs matches want.
func (r rig) fails(want error, errs ...error) {
	r.Helper()
	for i, err := range errs {
		if !errors.Is(err, want) {
			r.Errorf("call %d: got %v, want %v", i, err, want)
		}
	}
}

func (r rig) equal(got, want any) {
	r.Helper()
	if g, w := fmt.Sprint(got), fmt.Sprint(want); g != w {
		r.Errorf("got %.300s, want %.300s", g, w)
	}
}

func (r rig) inject(symbol string, after int, status cudaffi.Status) {
	r.ok(must(r.ctx.LoadModule(fakedriver.Fault(symbol, after, int32(status)))).Close())
}

func download[T any](r rig, b *cudaffi.Buffer[T]) []T {
	r.Helper()
	host := make([]T, b.Len())
	r.ok(b.Download(r.stream, host))
	return host
}

// onNewThreads runs f on each of many threads that end with it. Locking them at once
// makes Go start threads that have never had a context.
func onNewThreads(f func()) {
	var locked, done sync.WaitGroup
	const threads = 24
	locked.Add(threads)
	var turn sync.Mutex
	for range threads {
		done.Go(func() {
			runtime.LockOSThread()
			locked.Done()
			locked.Wait()
			turn.Lock()
			defer turn.Unlock()
			f()
		})
	}
	done.Wait()
}

var one = cudaffi.Config{Grid: cudaffi.Dim{X: 1}, Block: cudaffi.Dim{X: 1}}

const ptxHeader = ".version 8.1\n.target sm_70\n.address_size 64\n"

// echoModule has a kernel, "echo", that takes an address and then parameters of
// the given sizes, and stores their bytes there end to end.
func (r rig) echoModule(sizes ...int) *cudaffi.Module {
	var parameters, body strings.Builder
	at := 0
	for i, size := range sizes {
		fmt.Fprintf(&parameters, ", .param .align %d .b8 p%d[%d]", min(size&-size, 8), i, size)
		for j := range size {
			fmt.Fprintf(&body, "ld.param.u8 %%b, [p%d+%d]; st.volatile.global.u8 [%%out+%d], %%b;\n", i, j, at)
			at++
		}
	}
	return must(r.ctx.LoadModule(fmt.Appendf(nil, "%s.visible .entry echo(.param .u64 out%s) {\n.reg .u16 %%b; .reg .u64 %%out; ld.param.u64 %%out, [out];\n%sret; }\n",
		ptxHeader, &parameters, &body)))
}

func (r rig) echo(sizes ...int) *cudaffi.Function {
	return must(r.echoModule(sizes...).Function("echo"))
}
