package stacks

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/perfbot/perfbot/internal/bench"
)

const (
	gzipMagic    = "\x1f\x8b"
	maxBytes     = 256 << 20
	maxFunctions = 10
	maxStacks    = 300
	maxDepth     = 128
)

// Profile is the cost of each call stack, root first and joined by ";".
type Profile map[string]float64

// Read reads a pprof profile or collapsed stacks.
func Read(r io.Reader) (Profile, error) {
	data, err := readAll(r)
	if err != nil {
		return nil, err
	}
	p := Profile{}
	if parsed, err := profile.ParseData(data); err == nil {
		p.addPprof(parsed)
	} else {
		p.addCollapsed(data)
	}
	if len(p) == 0 {
		return nil, errors.New("no samples: expected pprof or collapsed stacks in $PERFBOT_PROFILE or on standard output")
	}
	return p, nil
}

// readAll expands gzip itself, which the pprof library would do without bound.
func readAll(r io.Reader) (data []byte, err error) {
	buffered := bufio.NewReader(r)
	r = buffered
	if magic, _ := buffered.Peek(len(gzipMagic)); string(magic) == gzipMagic {
		if r, err = gzip.NewReader(buffered); err != nil {
			return nil, err
		}
	}
	data, err = io.ReadAll(io.LimitReader(r, maxBytes+1))
	if len(data) > maxBytes || bytes.HasPrefix(data, []byte(gzipMagic)) {
		return nil, errors.New("more than 256 MB, or gzip within gzip")
	}
	return data, err
}

func (p Profile) addPprof(parsed *profile.Profile) {
	column, err := parsed.SampleIndexByName("")
	if err != nil || column < 0 {
		return
	}
	for _, sample := range parsed.Sample {
		var frames []string
		for _, location := range sample.Location {
			for _, line := range location.Line {
				frames = append(frames, line.Function.Name)
			}
			if len(location.Line) == 0 && location.Mapping != nil {
				frames = append(frames, "["+path.Base(location.Mapping.File)+"]")
			}
		}
		slices.Reverse(frames)
		p.add(frames, float64(sample.Value[column]))
	}
}

func (p Profile) addCollapsed(data []byte) {
	for line := range bytes.Lines(bytes.TrimPrefix(data, []byte("\ufeff"))) {
		text := strings.ToValidUTF8(string(bytes.TrimSpace(line)), "?")
		if at := strings.LastIndexAny(text, " \t"); at > 0 {
			if cost, err := strconv.ParseFloat(text[at+1:], 64); err == nil {
				p.add(strings.Split(strings.TrimSpace(text[:at]), ";"), cost)
			}
		}
	}
}

// add charges time in C to the caller of runtime.cgocall, which itself would
// say the same of every call.
func (p Profile) add(frames []string, cost float64) {
	if at := slices.Index(frames, "runtime.cgocall"); at > 0 {
		frames = frames[:at]
	}
	if len(frames) > 0 && cost >= 1e-18 && cost <= 1e18 {
		p[strings.Join(frames[max(0, len(frames)-maxDepth):], ";")] += cost
	}
}

// functions is the cost of each function itself.
func (p Profile) functions() Profile {
	own := Profile{}
	for stack, cost := range p {
		own[stack[strings.LastIndexByte(stack, ';')+1:]] += cost
	}
	return own
}

// Diff compares two profiles of the same amount of work.
func Diff(before, after Profile) *bench.ProfileDiff {
	var total float64
	for _, cost := range before {
		total += cost
	}
	moved := func(c bench.FunctionCost) float64 { return math.Abs(c.After - c.Before) }
	cost := func(c bench.FunctionCost) float64 { return max(c.After, c.Before) }
	functions := top(before.functions(), after.functions(), total, maxFunctions, moved)
	// A move of under a tenth of the largest is mostly the luck of sampling.
	if noise := slices.IndexFunc(functions, func(c bench.FunctionCost) bool { return moved(c) < moved(functions[0])/10 }); noise >= 0 {
		functions = functions[:noise]
	}
	return &bench.ProfileDiff{Functions: functions, Stacks: top(before, after, total, maxStacks, cost)}
}

func top(before, after Profile, total float64, n int, weight func(bench.FunctionCost) float64) (costs []bench.FunctionCost) {
	both := maps.Clone(before)
	maps.Copy(both, after)
	for name := range both {
		if c := (bench.FunctionCost{Name: name, Before: before[name] / total, After: after[name] / total}); weight(c) > 0 {
			costs = append(costs, c)
		}
	}
	slices.SortFunc(costs, func(a, b bench.FunctionCost) int {
		return cmp.Or(cmp.Compare(weight(b), weight(a)), cmp.Compare(a.Name, b.Name))
	})
	return costs[:min(n, len(costs))]
}
