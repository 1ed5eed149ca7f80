package stacks

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
)

func TestPprofChargesCToItsCaller(t *testing.T) {
	p := &profile.Profile{SampleType: []*profile.ValueType{{Type: "samples"}, {Type: "cpu"}}}
	for i, name := range []string{"runtime.cgocall", "binding._Cfunc_encode", "binding.Encode", "main"} {
		f := &profile.Function{ID: uint64(i + 1), Name: name}
		p.Function, p.Location = append(p.Function, f), append(p.Location, &profile.Location{ID: f.ID, Line: []profile.Line{{Function: f}}})
	}
	p.Sample = []*profile.Sample{{Location: p.Location, Value: []int64{1, 70}}, {Location: p.Location[2:], Value: []int64{1, 30}}}
	var file bytes.Buffer
	if err := p.Write(&file); err != nil {
		t.Fatal(err)
	}
	got, err := Read(&file)
	if want := (Profile{"main;binding.Encode;binding._Cfunc_encode": 70, "main;binding.Encode": 30}); err != nil || !maps.Equal(got, want) {
		t.Errorf("%v, %v", got, err)
	}
}

func TestCollapsedStacksAmongLogText(t *testing.T) {
	got, err := Read(strings.NewReader("\ufeffmain (a.py:1);f (a.py:9) 3\r\n\nwrote the profile\nmain;g NaN\n"))
	if err != nil || !maps.Equal(got, Profile{"main (a.py:1);f (a.py:9)": 3}) {
		t.Errorf("%v, %v", got, err)
	}
	if _, err := Read(strings.NewReader("no profile here")); err == nil {
		t.Error("text was read as a profile")
	}
}

func TestDiffIsBounded(t *testing.T) {
	before, after := Profile{}, Profile{}
	for i := range 1000 {
		before[fmt.Sprint("main;f", i)], after[fmt.Sprint("main;f", i)] = 1, float64(1+i)
	}
	if diff := Diff(before, after); len(diff.Functions) != maxFunctions || len(diff.Stacks) != maxStacks || diff.Functions[0].Name != "f999" {
		t.Errorf("%d stacks, %v", len(diff.Stacks), diff.Functions)
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte("a;b 3\na;runtime.cgocall 1e308\na 1e308"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if p, err := Read(bytes.NewReader(data)); err == nil {
			if _, err := json.Marshal(Diff(p, p)); err != nil {
				t.Error(err)
			}
		}
	})
}
