package cudaffi_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfbot/perfbot/cudaffi"
	"github.com/perfbot/perfbot/cudaffi/internal/fakedriver"
)

func TestOnlyAnAbsentDriverIsErrNoDriver(t *testing.T) {
	dir := t.TempDir()
	absent, garbage := filepath.Join(dir, "absent"), filepath.Join(dir, "garbage")
	if err := os.WriteFile(garbage, []byte("not a library"), 0o600); err != nil {
		t.Fatal(err)
	}
	dependency := fakedriver.Build(t)
	orphan := fakedriver.Build(t, "-Wl,--no-as-needed", dependency)
	if err := os.Remove(dependency); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ library, trace, want string }{
		{absent, absent, "no NVIDIA driver is installed"},
		{"libabsent.so.1", absent, "no NVIDIA driver is installed"},
		{absent, garbage, "an NVIDIA driver is running"},
		{garbage, absent, "file too short"},
		{orphan, absent, dependency + ": cannot open"},
		{fakedriver.Build(t, fakedriver.Mismatched), absent, "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH (803)"},
		{fakedriver.Build(t, fakedriver.Incomplete), absent, "lacks cuGraphLaunch"},
	} {
		_, err := cudaffi.OpenInstalled(c.library, c.trace)
		if err == nil || !strings.Contains(err.Error(), c.want) || errors.Is(err, cudaffi.ErrNoDriver) != strings.HasPrefix(c.want, "no NVIDIA") {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestDevice(t *testing.T) {
	onBoth(t, func(r rig) {
		device := r.ctx.Device()
		r.equal(must(r.ctx.CurrentDevice()) == device, true)
		r.equal(must(device.Attribute(cudaffi.WarpSize)), 32)
		r.equal(r.ctx.ComputeCapability(), cudaffi.Version{
			Major: must(device.Attribute(cudaffi.ComputeCapabilityMajor)), Minor: must(device.Attribute(cudaffi.ComputeCapabilityMinor)),
		})
		r.equal(r.driver.Version().AtLeast(12, 0) && must(device.Name()) != "", true)
		r.fails(cudaffi.ErrInvalidValue, errorOf(device.Attribute(100_000)))
		r.fails(cudaffi.ErrInvalidDevice, errorOf(r.driver.Device(-1)), errorOf(r.driver.Device(1<<32)), errorOf(r.driver.Device(must(r.driver.DeviceCount()))))
		free, total, err := r.ctx.MemoryInfo()
		r.ok(err, r.ctx.Synchronize(), r.ctx.MakeCurrent())
		r.equal(0 < free && free < total, true)
	})
}

func TestEvents(t *testing.T) {
	onBoth(t, func(r rig) {
		start, end, plain := must(r.ctx.NewTimingEvent()), must(r.ctx.NewTimingEvent()), must(r.ctx.NewEvent())
		other := must(r.ctx.NewStream())
		r.ok(start.Record(r.stream), must(cudaffi.Alloc[byte](r.ctx, 1<<20)).ZeroAsync(r.stream), plain.Record(r.stream),
			other.Wait(plain), end.Record(other), end.Synchronize(), r.stream.Synchronize())
		r.equal(must(plain.Query()) && must(r.stream.Query()) && must(end.Since(start)) > 0, true)
		r.fails(cudaffi.ErrInvalidHandle, errorOf(plain.Since(start)))
	})
}

func TestDriverErrorsKeepTheirIdentity(t *testing.T) {
	r := onFake(t)
	r.inject("cuStreamQuery", 0, cudaffi.ErrNotReady)
	r.equal(must(r.stream.Query()), false)
	r.inject("cuEventQuery", 0, cudaffi.ErrNotReady)
	r.equal(must(must(r.ctx.NewEvent()).Query()), false)

	r.inject("cuStreamSynchronize", 0, cudaffi.ErrIllegalAddress)
	err := r.stream.Synchronize()
	r.equal(err, "cudaffi: synchronize the stream: CUDA_ERROR_ILLEGAL_ADDRESS (700): the process must be restarted to use the GPU again")
	status, _ := errors.AsType[cudaffi.Status](err)
	r.equal(status.Sticky() && !cudaffi.ErrOutOfMemory.Sticky(), true)
	r.equal(cudaffi.Status(12345), "CUDA error 12345")

	r.inject("cuMemHostRegister_v2", 0, cudaffi.ErrOutOfMemory)
	r.fails(cudaffi.ErrOutOfMemory, errorOf(cudaffi.AllocHost[byte](r.ctx, 1)))
	r.inject("cuEventDestroy_v2", 0, cudaffi.ErrLaunchFailed)
	r.fails(cudaffi.ErrLaunchFailed, r.ctx.Close())
	r.fails(cudaffi.ErrClosed, r.stream.Synchronize())
}

func TestCountCalls(t *testing.T) {
	r := onFake(t)
	r.equal(r.driver.CountCalls(func() { must(r.ctx.Device().ComputeCapability()) }), 2)
	r.equal(r.driver.CountCalls(func() { r.ctx.ComputeCapability() }), 0)
}

// A process of its own, because it destroys the primary context and then ruins the next.
func TestGPUContextLifeAndStickyError(t *testing.T) {
	if os.Getenv("CUDAFFI_CHILD") == "" {
		onGPU(t)
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "CUDAFFI_CHILD=1")
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	r := newRig(t, must(cudaffi.Open()), 0)
	must(cudaffi.AllocHost[byte](r.ctx, 1))
	r.ok(r.ctx.Close())
	r = newRig(t, r.driver, 0)
	r.ok(r.stream.Launch(r.echo(1), one, cudaffi.Scalar(cudaffi.DevicePtr(8)), cudaffi.Scalar(true)))
	r.fails(cudaffi.ErrIllegalAddress, r.stream.Synchronize(), errorOf(cudaffi.Alloc[byte](r.ctx, 1)), r.ctx.Close())
}
