package source

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// nvbenchRegistration matches NVBENCH_BENCH(function).set_name("name") and its variants.
	nvbenchRegistration = regexp.MustCompile(`NVBENCH_BENCH\w*\s*\(\s*(\w+)[^;]*?\.\s*set_name\(\s*"([^"]*)"`)
	// nvbenchName matches "NAME Device=0 AXIS=VALUE [PROGRAM]", with an optional qualifier.
	nvbenchName = regexp.MustCompile(`^(.+?)(?: [^ =]+=.*)? \[([^\[\]]+)\](?: \(\w+\))?$`)
)

// nvbenchKeyPrefix separates registered names from function names in an Index.
const nvbenchKeyPrefix = "nvbench:"

// nvbenchSharedName is the name of nearly every benchmark in CUB and Thrust.
const nvbenchSharedName = "base"

// addNVBenchNames indexes the functions of file, which must be in the index
// already, under the names that set_name gives them.
func (index Index) addNVBenchNames(file, text string) {
	for _, match := range nvbenchRegistration.FindAllStringSubmatch(text, -1) {
		for _, f := range index[match[1]] {
			if f.file == file {
				index.add(nvbenchKeyPrefix+match[2], file, "", f.text)
			}
		}
	}
}

// findNVBenchTexts returns the source of the functions registered under the benchmark's name.
func (index Index) findNVBenchTexts(benchmark string) (texts []string) {
	match := nvbenchName.FindStringSubmatch(benchmark)
	if match == nil {
		return nil
	}
	for _, f := range index[nvbenchKeyPrefix+match[1]] {
		if match[1] != nvbenchSharedName || isProgramSource(match[2], f.file) {
			texts = append(texts, f.text)
		}
	}
	return texts
}

// isProgramSource reports whether program is named after file, as
// cub.bench.reduce.sum.base is after reduce/sum.cu, or after a header's directory.
func isProgramSource(program, file string) bool {
	components, directory, extension := strings.Split(program, "."), path.Base(path.Dir(file)), path.Ext(file)
	if strings.Contains(extension, "h") {
		return slices.Contains(components, directory)
	}
	i := slices.Index(components, strings.TrimSuffix(path.Base(file), extension))
	return i == 0 || i > 0 && components[i-1] == directory
}
