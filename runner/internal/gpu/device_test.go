package gpu

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

func TestDevice(t *testing.T) {
	library := filepath.Join(t.TempDir(), "libnvidia-ml.so.1")
	if out, err := exec.Command("gcc", "-shared", "-fPIC", "-o", library, "../../testdata/nvml.c").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if err := nvml.SetLibraryOptions(nvml.WithLibraryPath(library)); err != nil {
		t.Fatal(err)
	}
	setFlag := func(t *testing.T, flag string) {
		if err := os.WriteFile(filepath.Join(os.Getenv("NOTES"), flag), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	openDevice := func(t *testing.T, flags ...string) *Device {
		t.Setenv("NOTES", t.TempDir())
		for _, flag := range flags {
			setFlag(t, flag)
		}
		device, err := Open("0")
		if err != nil {
			t.Fatal(err)
		}
		return device
	}

	t.Run("an unloaded driver is no GPU", func(t *testing.T) {
		device := openDevice(t, "unloaded")
		if _, known := device.GetFreeMemory(); device != nil || known || device.IsExclusive() || device.GetLocalCPUs() != nil {
			t.Errorf("got %+v, expected a nil device with zero values", device)
		}
	})
	t.Run("compute mode and NUMA node", func(t *testing.T) {
		if device := openDevice(t); device.IsExclusive() || device.GetLocalCPUs() != nil {
			t.Errorf("by default: exclusive %v, CPUs %v", device.IsExclusive(), device.GetLocalCPUs())
		}
		if device := openDevice(t, "exclusive", "numa"); !device.IsExclusive() || !slices.Equal(device.GetLocalCPUs(), []int{0, 1, 65}) {
			t.Errorf("exclusive %v, CPUs %v", device.IsExclusive(), device.GetLocalCPUs())
		}
	})
	t.Run("a MIG instance reports its processes and memory", func(t *testing.T) {
		device := openDevice(t, "mig", "staying")
		conditions, err := device.Conditions()
		if free, known := device.GetFreeMemory(); err != nil || conditions.OtherUsers != 1 || !known || free != 60<<30 {
			t.Errorf("got %+v, %d free bytes, %v", conditions, free, err)
		}
	})
	t.Run("throttling between two calls shows in the second", func(t *testing.T) {
		device := openDevice(t)
		for _, expected := range [][]string{{"power cap"}, {"hardware thermal slowdown", "power cap"}, {"power cap"}} {
			if conditions, err := device.Conditions(); err != nil || !slices.Equal(conditions.Throttled, expected) {
				t.Errorf("got %v, %v, expected %v", conditions.Throttled, err, expected)
			}
			setFlag(t, "overheated")
		}
	})
}
