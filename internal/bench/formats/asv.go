package formats

import (
	"cmp"
	"crypto/sha256"
	"encoding/json/jsontext"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
)

// asvFile holds one commit's results on one machine in one environment.
type asvFile struct {
	Commit      string     `json:"commit_hash"`
	Date        number     `json:"date"` // the commit's
	Environment string     `json:"env_name"`
	Python      label      `json:"python"`
	Machine     asvMachine `json:"params"`
	// Requirements are the versions that the environment pins, if any.
	Requirements map[string]label `json:"requirements"`
	// Columns name the places in a row. Version 1 has none.
	Columns     []string                `json:"result_columns"`
	Results     members[jsontext.Value] `json:"results"`
	OldVersions map[string]label        `json:"benchmark_version"`
}

type asvMachine struct {
	Name label `json:"machine"`
	CPU  label `json:"cpu"`
}

// asv takes a benchmark's kind from the last part of its name.
var (
	asvTimeName   = regexp.MustCompile(`^(time(raw)?_|Time(raw)?[A-Z_])`)
	asvMemoryName = regexp.MustCompile(`^((peak)?mem_|(Peak)?Mem[A-Z_])`)
)

func readASV(doc *document, c *collector) error {
	var file asvFile
	// A duplicate key fails one benchmark, in claimName, and not the file.
	if err := doc.decode(&file, jsontext.AllowDuplicateNames(true)); err != nil {
		return err
	}
	described, err := doc.near.asv()
	if err != nil {
		return err
	}
	c.out.Commit, c.out.Time = parseCommit(file.Commit), unixMilli(file.Date)
	c.out.CommitTime = c.out.Time
	c.fact(bench.FactCPU, file.hardware(described.machine))
	if !strings.ContainsAny(string(file.Python), `/\`) {
		c.fact(factPython, string(file.Python))
	}
	environment := clampName(file.environment())
	for _, result := range file.Results {
		row, err := decodeASVRow(result.value, file.Columns)
		if err != nil {
			c.fail(result.name+environment, fmt.Sprintf("invalid result row: %.200s", err))
			continue
		}
		if c.claimName(result.name + environment) {
			row.Version = cmp.Or(row.Version, file.OldVersions[result.name])
			row.addTo(c, result.name, environment, described.units[result.name])
		}
	}
	return nil
}

// usesExistingPython reports whether the environment is named after the path
// of an interpreter that asv did not install.
func (f *asvFile) usesExistingPython() bool { return strings.HasPrefix(f.Environment, "existing") }

// environment ends each benchmark's name, as it does in asv's own comparisons.
func (f *asvFile) environment() string {
	if f.usesExistingPython() {
		return ""
	}
	name := f.Environment
	if name == "" && f.Python != "" { // older files only have its parts
		parts := []string{"py" + string(f.Python)}
		for _, requirement := range slices.Sorted(maps.Keys(f.Requirements)) {
			parts = append(parts, requirement+string(f.Requirements[requirement]))
		}
		name = strings.Join(parts, "-")
	}
	if name == "" {
		return ""
	}
	return " [" + name + "]"
}

// hardware tells machines with the same processor apart by a hash, since a host
// name or a path must not be posted.
func (f *asvFile) hardware(nearby asvMachine) string {
	identity, cpu := string(cmp.Or(f.Machine.Name, nearby.Name)), string(cmp.Or(f.Machine.CPU, nearby.CPU))
	if f.usesExistingPython() {
		identity += " " + f.Environment
	}
	if identity == "" {
		return cpu
	}
	sum := sha256.Sum256([]byte(identity))
	return qualify(cmp.Or(strings.TrimSpace(cpu), "unknown CPU"), fmt.Sprintf("machine %x", sum[:3]))
}

// asvUnit prefers what benchmarks.json states to what the name implies.
func asvUnit(name, stated string) (unit string, isMemory bool) {
	name = name[strings.LastIndexByte(name, '.')+1:]
	isMemory = asvMemoryName.MatchString(name)
	switch {
	case stated != "":
		return stated, isMemory
	case isMemory:
		return "bytes", true
	case asvTimeName.MatchString(name):
		return "seconds", false
	}
	return "unit", false // asv's word for the unit of a track_ benchmark that names none
}
