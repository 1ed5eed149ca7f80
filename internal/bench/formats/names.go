package formats

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
)

const (
	duplicateNameReason = "the results hold two benchmarks with this name: rename one"
	// unnamedBenchmark is the name under which entries with an empty name are reported.
	unnamedBenchmark = "(unnamed)"
	// abbreviatedNameBytes is the length of the prefix that identifies an overlong name.
	abbreviatedNameBytes = 100
)

// validateName reports whether name is non-blank and within maxNameBytes. Otherwise
// it records a failed benchmark, and the caller continues with the next entry.
func (c *collector) validateName(name string) bool {
	switch {
	case strings.TrimSpace(name) == "":
		c.fail(unnamedBenchmark, "a benchmark has no name")
	case len(name) > maxNameBytes:
		// The checksum distinguishes names with a common prefix.
		abbreviation := fmt.Sprintf("%s... %08x", strings.ToValidUTF8(name[:abbreviatedNameBytes], ""), crc32.ChecksumIEEE([]byte(name)))
		c.fail(abbreviation, fmt.Sprintf("the name is longer than the limit of %d bytes: shorten it", maxNameBytes))
	default:
		return true
	}
	return false
}

// claimName is validateName for formats with one entry per benchmark. A second call
// with the same name fails that benchmark, since pooled values would describe neither entry.
func (c *collector) claimName(name string) bool {
	if !c.validateName(name) {
		return false
	}
	if c.claimedNames[name] {
		c.fail(name, duplicateNameReason)
		return false
	}
	c.claimedNames[name] = true
	return true
}

// clampName truncates a name component that many names share, so that concatenation
// takes bounded time. The result of truncating still fails validateName.
func clampName(component string) string {
	return component[:min(len(component), maxNameBytes+1)]
}

// getProgramName returns the last element of a Unix or Windows path. The directory
// differs between checkouts, so it cannot be part of a benchmark name.
func getProgramName(path string) string {
	return clampName(path[strings.LastIndexAny(path, `/\`)+1:])
}

// appendProgram returns "NAME [PROGRAM]", or name if either is empty.
func appendProgram(name, program string) string {
	if name == "" || program == "" {
		return name
	}
	return name + " [" + program + "]"
}

// failEmptyProgram records a program that ran no benchmark as one failure, so that
// the results of the suite's other programs are still read.
func (c *collector) failEmptyProgram(program string) {
	if program != "" {
		c.fail(program, "the program ran no benchmark")
	}
}

// appendParameters returns "NAME (a=1, b=2)", with the parameters sorted by key.
func appendParameters[T ~string](name string, parameters members[T]) string {
	if strings.TrimSpace(name) == "" {
		return ""
	}
	var settings []string
	for _, parameter := range parameters {
		settings = append(settings, parameter.name+"="+string(parameter.value))
	}
	slices.Sort(settings)
	return qualify(name, strings.Join(settings, ", "))
}
