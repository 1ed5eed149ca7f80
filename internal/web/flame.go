package web

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
)

const (
	frameHeight = 20
	// Narrower frames, in percent, are left to zooming in.
	narrowestFrame = 0.5
	maxFrames      = 600
)

// frame is one function at one place in the call tree, with all that it calls.
type frame struct {
	bench.FunctionCost
	ID int
	// weight counts each stack at its costlier side, so that code which only one
	// side runs is drawn too.
	weight   float64
	parent   *frame
	children []*frame
}

type placedFrame struct {
	*frame
	X, Width float64
	Y        int
}

// flameGraph is a differential flame graph, root at the top.
type flameGraph struct {
	Frames []placedFrame
	Height int
}

// drawFlame zooms in on the frame with the given ID, if there is one.
func drawFlame(stacks []bench.FunctionCost, zoom string) (g flameGraph) {
	frames := callTree(stacks)
	focus := frames[0]
	if id, err := strconv.Atoi(zoom); err == nil && id >= 0 && id < len(frames) {
		focus = frames[id]
	}
	var callers []*frame
	for f := focus.parent; f != nil; f = f.parent {
		callers = append(callers, f)
	}
	for _, f := range slices.Backward(callers) {
		g.Frames = append(g.Frames, placedFrame{f, 0, 100, len(g.Frames) * frameHeight})
	}
	g.Frames = append(g.Frames, placedFrame{focus, 0, 100, len(callers) * frameHeight})
	// Row by row, so that it is the deepest frames that a full graph leaves out.
	for i := len(callers); i < len(g.Frames); i++ {
		parent := g.Frames[i]
		x := parent.X
		for _, child := range parent.children {
			width := 100 * child.weight / focus.weight
			if width >= narrowestFrame && len(g.Frames) < maxFrames {
				g.Frames = append(g.Frames, placedFrame{child, x, width, parent.Y + frameHeight})
			}
			x += width
		}
		g.Height = parent.Y + frameHeight
	}
	return g
}

// callTree merges stacks, and returns the frames by ID, the root first.
func callTree(stacks []bench.FunctionCost) []*frame {
	frames := []*frame{{Name: "all"}}
	byName := func(a, b bench.FunctionCost) int { return cmp.Compare(a.Name, b.Name) }
	for _, stack := range slices.SortedFunc(slices.Values(stacks), byName) {
		f := frames[0]
		for name := range strings.SplitSeq(stack.Name, ";") {
			at := slices.IndexFunc(f.children, func(child *frame) bool { return child.Name == name })
			if at < 0 {
				frames = append(frames, &frame{Name: name, ID: len(frames), parent: f})
				at, f.children = len(f.children), append(f.children, frames[len(frames)-1])
			}
			f = f.children[at]
		}
		for ; f != nil; f = f.parent {
			f.Before, f.After, f.weight = f.Before+stack.Before, f.After+stack.After, f.weight+max(stack.Before, stack.After)
		}
	}
	return frames
}

// Label is the name without the import path that fills a Go function's frame.
func (f *frame) Label() string {
	path, _, _ := strings.Cut(f.Name, "(")
	return f.Name[strings.LastIndex(path, "/")+1:]
}

// Heat names a frame's colour by the share of its cost that came or went.
func (f *frame) Heat() string {
	moved := (f.After - f.Before) / f.weight
	level := 0
	for _, bound := range []float64{0.03, 0.15, 0.5} {
		if math.Abs(moved) >= bound {
			level++
		}
	}
	switch {
	case level == 0:
		return "even"
	case moved > 0:
		return "up" + strconv.Itoa(level)
	}
	return "down" + strconv.Itoa(level)
}
