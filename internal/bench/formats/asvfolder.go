package formats

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"path/filepath"
	"slices"
	"sync"
)

// asv keeps these two among its results.
const (
	asvBenchmarksFile = "benchmarks.json"
	asvMachineFile    = "machine.json"
)

func describesASV(path string) bool {
	return slices.Contains([]string{asvBenchmarksFile, asvMachineFile, "asv.conf.json"}, filepath.Base(path))
}

// neighbours are the files around a result file, read once for a folder and
// only if an asv result needs them. A stream has none, and is nil.
type neighbours struct {
	folder    string
	mutex     sync.Mutex
	described *asvDescription
}

type asvDescription struct {
	units   map[string]string // by benchmark
	machine asvMachine
}

func newNeighbours(folder string) *neighbours { return &neighbours{folder: folder} }

func (n *neighbours) asv() (*asvDescription, error) {
	described := &asvDescription{units: map[string]string{}}
	if n == nil {
		return described, nil
	}
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.described != nil {
		return n.described, nil
	}
	var benchmarks map[string]jsontext.Value
	err := decodeFirst(&benchmarks, filepath.Join(n.folder, asvBenchmarksFile), filepath.Join(n.folder, "..", asvBenchmarksFile))
	if err != nil {
		return nil, err
	}
	for name, text := range benchmarks {
		var benchmark struct {
			Unit string `json:"unit"`
		}
		// The file's own version number stands among the benchmarks.
		if json.Unmarshal(text, &benchmark) == nil {
			described.units[name] = benchmark.Unit
		}
	}
	if err := decodeFirst(&described.machine, filepath.Join(n.folder, asvMachineFile)); err != nil {
		return nil, err
	}
	n.described = described
	return described, nil
}
