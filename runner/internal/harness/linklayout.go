package harness

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	cacheLineSize = 64
	pageSize      = 4096
	// paddingUnit is the usual alignment of a function.
	paddingUnit = 16
)

// variedSections are the output sections whose inputs a layout reorders.
var variedSections = []string{".text", ".rodata", ".data", ".bss"}

// An inputSection is a section of one object file in a link.
type inputSection struct {
	Output, Name string
	// File is a path, or ARCHIVE(MEMBER).
	File string
}

var (
	// A long section name is followed by a line break.
	mapEntry = regexp.MustCompile(`(?m)^LOAD (.+)$|^(\.\S+)|^ (\.\S+)\s+0x[0-9a-f]+ +0x([0-9a-f]+) (.+)$`)
	// fixedSection matches code that the compiler separated as cold, and constants that the linker merges.
	fixedSection  = regexp.MustCompile(`^\.text\.(unlikely|exit)(\.|$)|^\.rodata\.(.*\.)?(str\d|cst\d)`)
	archiveMember = regexp.MustCompile(`^(.+)\(([^()]+)\)$`)
	// temporaryName matches the random part of the names of GCC's temporary objects.
	temporaryName = regexp.MustCompile(`^cc[[:alnum:]]{6}\.`)
	// specialCharacter matches what a linker script's pattern cannot state literally.
	specialCharacter = regexp.MustCompile(`[^\w./$+-]`)
)

// parseLinkMap returns the input files in a link map of GNU ld, and the non-empty
// input sections that a layout can move.
func parseLinkMap(text string) (loadedFiles []string, sections []inputSection) {
	_, text, _ = strings.Cut(text, "Linker script and memory map")
	output := ""
	for _, match := range mapEntry.FindAllStringSubmatch(text, -1) {
		switch loaded, name, size := match[1], match[3], match[4]; {
		case loaded != "":
			loadedFiles = append(loadedFiles, loaded)
		case name == "":
			output = match[2]
		case size != "0" && slices.Contains(variedSections, output) && strings.HasPrefix(name, output) && !fixedSection.MatchString(name):
			sections = append(sections, inputSection{Output: output, Name: name, File: match[5]})
		}
	}
	return loadedFiles, sections
}

// generateLayoutScript returns a linker script that places the sections in a
// seeded order with seeded padding. Unlike a reordered command line, it leaves
// symbol resolution and the order of static initializers unchanged.
//
// A section's rank and padding depend only on the seed and its name, so two
// commits get similar layouts from one seed, and the same distribution over seeds.
func generateLayoutScript(sections []inputSection, seed int) string {
	type placement struct {
		rank, padding uint64
		pattern       string
	}
	placements, occurrences := map[string][]placement{}, map[string]int{}
	for _, section := range sections {
		// Directories and temporary names differ between checkouts.
		key := temporaryName.ReplaceAllString(filepath.Base(section.File), "") + " " + section.Name
		occurrences[key]++
		rank, random := hashLayoutKey(seed, fmt.Sprint(key, " ", occurrences[key]))
		// Padding each function by up to a page would multiply the size of the code.
		paddingRange := uint64(cacheLineSize)
		if section.Name == ".text" {
			paddingRange = pageSize
		}
		placements[section.Output] = append(placements[section.Output], placement{rank, getPadding(random, paddingRange), section.getPattern()})
	}
	var script strings.Builder
	for _, output := range variedSections {
		if len(placements[output]) == 0 {
			continue
		}
		slices.SortFunc(placements[output], func(a, b placement) int { return cmp.Compare(a.rank, b.rank) })
		_, random := hashLayoutKey(seed, output)
		fmt.Fprintf(&script, "SECTIONS { %s.perfbot : {\n. += %d;\n", output, getPadding(random, pageSize))
		for _, p := range placements[output] {
			fmt.Fprintf(&script, ". += %d; %s\n", p.padding, p.pattern)
		}
		// BEFORE would join the previous segment, which is read-only for .data under -z now.
		fmt.Fprintf(&script, "} } INSERT AFTER %s;\n", output)
	}
	return script.String()
}

func hashLayoutKey(seed int, key string) (first, second uint64) {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %s", seed, key))
	return binary.LittleEndian.Uint64(sum[:]), binary.LittleEndian.Uint64(sum[8:])
}

func getPadding(random, limit uint64) uint64 { return random % (limit / paddingUnit) * paddingUnit }

// getPattern returns the section's input description in a linker script.
func (s inputSection) getPattern() string {
	escape := func(text string) string {
		return specialCharacter.ReplaceAllStringFunc(text, func(match string) string { return strings.Repeat("?", len(match)) })
	}
	// Without a wildcard, ld would load the file at the script's position in the command line.
	file := escape(s.File) + "*"
	if match := archiveMember.FindStringSubmatch(s.File); match != nil {
		file = escape(match[1]) + "*:" + escape(match[2])
	}
	return fmt.Sprintf("%s(%s)", file, escape(s.Name))
}
