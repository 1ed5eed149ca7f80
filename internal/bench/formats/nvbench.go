package formats

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
)

// nvbenchFile covers both layouts: that of 2021 keeps states and summaries in
// objects, by name, and later ones keep them in arrays.
type nvbenchFile struct {
	Meta struct {
		Argv []string `json:"argv"`
	} `json:"meta"`
	Devices []struct {
		ID   label  `json:"id"`
		Name string `json:"name"`
	} `json:"devices"`
	Benchmarks []struct {
		Name   string                `json:"name"`
		States members[nvbenchState] `json:"states"`
	} `json:"benchmarks"`
}

// nvbenchState is a benchmark on one device at one point of its axes.
type nvbenchState struct {
	Name       string                  `json:"name"`
	Device     label                   `json:"device"`
	Skipped    bool                    `json:"is_skipped"`
	SkipReason string                  `json:"skip_reason"`
	Summaries  members[nvbenchSummary] `json:"summaries"`
}

type nvbenchSummary struct {
	Tag     string         `json:"tag"`
	Data    []nvbenchDatum `json:"data"`
	OldData nvbenchDatum   `json:"value"`
}

type nvbenchDatum struct {
	Name  string      `json:"name"`
	Value maybeNumber `json:"value"`
}

// nvbenchUnits lists the summaries that are kept. The others are noise, the
// harness's own cost, or these figures again. Times are means, which every
// version writes: a switch to the median would show as a step in the history.
var nvbenchUnits = map[string]string{
	"nv/cold/time/gpu/mean":                  "s",
	"nv/cpu_only/time/cpu/mean":              "s",
	"nv/batch/time/gpu/mean":                 "batch-s",
	"nv/cold/bw/global/bytes_per_second":     "B/s",
	"nv/cpu_only/bw/global/bytes_per_second": "B/s",
	"Average GPU Time (Cold)":                "s",
	"Average GPU Time (Batch)":               "batch-s",
	"Average Global Memory Throughput":       "B/s",
}

func (s nvbenchSummary) value() float64 {
	for _, datum := range s.Data {
		if datum.Name == "value" {
			return datum.Value.float()
		}
	}
	return s.OldData.Value.float()
}

var nvbenchDevicePrefix = regexp.MustCompile(`^Device=(\d{1,9})`)

// cutDeviceID splits a state name such as "Device=1 N=2^8". A CPU-only state has no device.
func cutDeviceID(stateName string) (id int, rest string, found bool) {
	match := nvbenchDevicePrefix.FindStringSubmatch(stateName)
	if match == nil {
		return 0, stateName, false
	}
	id, _ = strconv.Atoi(match[1])
	return id, stateName[len(match[0]):], true
}

// indexDevices numbers the devices that the run used from 0, by device ID. A scheduler
// assigns any ID, and the series must not depend on it; the GPU model is in the hardware.
func (f *nvbenchFile) indexDevices() map[int]int {
	indexes := map[int]int{}
	for _, b := range f.Benchmarks {
		for _, state := range b.States {
			if id, _, found := cutDeviceID(cmp.Or(state.value.Name, state.name)); found {
				indexes[id] = 0
			}
		}
	}
	for index, id := range slices.Sorted(maps.Keys(indexes)) {
		indexes[id] = index
	}
	return indexes
}

func readNVBench(doc *document, c *collector) error {
	var file nvbenchFile
	if err := doc.decode(&file); err != nil {
		return err
	}
	program := ""
	if len(file.Meta.Argv) > 0 {
		program = getProgramName(file.Meta.Argv[0])
	}
	if len(file.Benchmarks) == 0 {
		c.failEmptyProgram(program)
	}
	used, deviceIndexes := map[label]bool{}, file.indexDevices()
	for _, b := range file.Benchmarks {
		benchmark := clampName(b.Name)
		if len(b.States) == 0 {
			c.skip(appendProgram(benchmark, program), "the benchmark has no states")
		}
		for _, state := range b.States {
			used[state.value.Device] = true
			axes := cmp.Or(state.value.Name, state.name)
			if id, rest, found := cutDeviceID(axes); found {
				axes = "Device=" + strconv.Itoa(deviceIndexes[id]) + rest
			}
			if name := appendProgram(strings.TrimSpace(benchmark+" "+axes), program); c.claimName(name) {
				state.value.addTo(c, name)
			}
		}
	}
	var gpus []string
	for _, device := range file.Devices {
		if used[device.ID] {
			gpus = append(gpus, device.Name)
		}
	}
	c.fact(bench.FactGPU, strings.Join(slices.Compact(gpus), " + "))
	return nil
}

func (s nvbenchState) addTo(c *collector, name string) {
	if s.Skipped {
		// NVBench reports an exception as a skip with this reason.
		c.miss(bench.Missing{Name: name, Failed: strings.HasPrefix(s.SkipReason, "Unexpected error"), Reason: s.SkipReason})
		return
	}
	measured := false
	for _, summary := range s.Summaries {
		if unit, kept := nvbenchUnits[cmp.Or(summary.value.Tag, summary.name)]; kept {
			c.add(name, unit, summary.value.value())
			measured = true
		}
	}
	if !measured {
		c.skip(name, "no mean time among its summaries")
	}
}
