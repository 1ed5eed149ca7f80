package runner

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/perfbot/perfbot/internal/bench"
)

// commitMovedCode adds 1000 bytes of unused code before each measured function.
func commitMovedCode(p *project) string {
	var files []string
	for _, name := range []string{"static.c", "shared.c"} {
		source, err := os.ReadFile(filepath.Join(p.dir, name))
		check(p.T, err)
		files = append(files, name, `__asm__(".text\n.skip 1000");`+"\n"+string(source))
	}
	return p.commit(files...)
}

func TestMovedCodeHasNoMeanEffectOverLayouts(t *testing.T) {
	p := newCMakeProject(t, "layout")
	base := p.git("rev-parse", "HEAD")
	commitMovedCode(p)
	const layoutCount = 48
	fixed, varied := p.measure(Job{Base: base, Screen: true}), p.measure(Job{Base: base, To: layoutCount, FreshLayouts: true})
	for _, name := range []string{"static", "shared"} {
		if pair := samplesOf(t, fixed, name, bench.Nanoseconds).Pairs[0]; pair.Head[0]-pair.Base[0] < 900 {
			t.Errorf("%s: the commit moves the function from %v to %v, expected 1000 bytes", name, pair.Base, pair.Head)
		}
		var differences []float64
		cacheLineOffsets := map[int]bool{}
		for _, pair := range samplesOf(t, varied, name, bench.Nanoseconds).Pairs {
			differences = append(differences, pair.Head[0]-pair.Base[0])
			cacheLineOffsets[int(pair.Head[0])%64] = true
		}
		// The seeds are fixed. Three standard errors are about 770 bytes.
		mean, deviation := stat.MeanStdDev(differences, nil)
		if len(differences) != layoutCount || deviation == 0 || math.Abs(mean) > 3*stat.StdErr(deviation, layoutCount) || len(cacheLineOffsets) != 4 {
			t.Errorf("%s: differences %v have the mean %.0f; offsets modulo 64: %v", name, differences, mean, cacheLineOffsets)
		}
	}
}

func TestRelinkOfBuildVariants(t *testing.T) {
	for name, variant := range map[string]struct {
		buildArgs []string
		build     string
	}{
		"function sections and RELRO": {buildArgs: []string{"-DCMAKE_C_FLAGS=-ffunction-sections -Wl,--gc-sections,-z,now"}},
		"link-time optimization":      {buildArgs: []string{"-DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON"}},
		"temporary objects and $ORIGIN": {build: `mkdir "out put" && cc -O2 -shared -fPIC -Wl,-soname,libshared.so shared.c -o "out put/libshared.so" &&
			echo "main.c static.c -L'out put' -lshared" > args && cc -O2 @args -Wl,-rpath,'$ORIGIN' -o "out put/program" && strip "out put/libshared.so"`},
	} {
		t.Run(name, func(t *testing.T) {
			p := newCMakeProject(t, "layout")
			p.suite.Harness.BuildArgs, p.suite.Build = variant.buildArgs, variant.build
			m := p.measure(Job{Base: p.git("rev-parse", "HEAD"), To: 6, FreshLayouts: true, Relink: true})
			for _, name := range []string{"static", "shared"} {
				var offsets []float64
				for _, pair := range samplesOf(t, m, name, bench.Nanoseconds).Pairs {
					offsets = append(offsets, pair.Head[0])
				}
				if len(slices.Compact(slices.Sorted(slices.Values(offsets)))) < 3 {
					t.Errorf("%s has the offsets %v in 6 layouts", name, offsets)
				}
			}
		})
	}
}

func TestRecordingDoesNotChangeTheBuild(t *testing.T) {
	p := newCMakeProject(t, "layout")
	p.suite.Build = `set -e; args="-O2 -B $NOTES main.c static.c shared.c"
		cc $args -o recorded; env -u COMPILER_PATH cc $args -o "$NOTES/plain"; cmp recorded "$NOTES/plain"`
	// Conda's Python selects a linker of its own with -B. This one changes the output.
	write(t, filepath.Join(p.notes, "ld"), "#!/bin/sh\nexec ld \"$@\" --defsym=custom_linker=1\n")
	m := p.measure(Job{Base: p.git("rev-parse", "HEAD"), FreshLayouts: true, Relink: true})
	if pair := samplesOf(t, m, "static", bench.Nanoseconds).Pairs[0]; pair.Layout == 0 {
		t.Errorf("pair = %+v, expected a layout from the recorded link", pair)
	}
}

func TestLayoutStaysFixedWhenCodeCannotBeVaried(t *testing.T) {
	for name, build := range map[string]string{
		"unrecorded link": "env -u COMPILER_PATH cc main.c static.c shared.c -o program",
		"plugin": `cc -shared -fPIC static.c -o plugin.so && printf '#include <dlfcn.h>\nvoid* Load(void) { return dlopen("./plugin.so", RTLD_NOW); }' > load.c &&
			cc main.c static.c shared.c load.c -ldl -o program`,
	} {
		t.Run(name, func(t *testing.T) {
			p := newCMakeProject(t, "layout")
			p.suite.Build = build
			base := p.git("rev-parse", "HEAD")
			commitMovedCode(p)
			if pair := samplesOf(t, p.measure(Job{Base: base}), "static", bench.Nanoseconds).Pairs[0]; !pair.FixedLayout || pair.Layout != 0 {
				t.Errorf("pair = %+v, expected FixedLayout", pair)
			}
		})
	}
}

func TestCMakeBuildWithoutProgramsFails(t *testing.T) {
	p := newCMakeProject(t, "layout")
	p.suite.Harness.Benchmarks = []string{"other*"}
	if _, err := p.try(Job{}); err == nil || !strings.Contains(fmt.Sprintf("%#v", err), "no google-benchmark program that matches") {
		t.Errorf("error = %#v, expected one that names `benchmarks`", err)
	}
}
