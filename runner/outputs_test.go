package runner

import "testing"

func TestSidesNeverShareAnOutputDirectory(t *testing.T) {
	for name, configure := range map[string]func(p *project, shared string){
		"inherited": func(p *project, shared string) {
			p.Setenv("CARGO_TARGET_DIR", shared)
			p.suite.Build, p.suite.Run = `cp tool "$CARGO_TARGET_DIR/"`, `"$CARGO_TARGET_DIR/tool"`
		},
		"in env": func(p *project, shared string) {
			p.suite.Env["DESTDIR"] = shared
			p.suite.Build, p.suite.Run = `cp tool "$DESTDIR/"`, `"$DESTDIR/tool"`
		},
		"by convention in env": func(p *project, shared string) {
			p.suite.Env["BUILD_DIR"] = shared
			p.suite.Build, p.suite.Run = `cp tool "$BUILD_DIR/"`, `"$BUILD_DIR/tool"`
		},
		"relative": func(p *project, _ string) {
			p.Setenv("CARGO_TARGET_DIR", "../../../target")
			p.suite.Build, p.suite.Run = `mkdir -p "$CARGO_TARGET_DIR"; cp tool "$CARGO_TARGET_DIR/"`, `"$CARGO_TARGET_DIR/tool"`
		},
		"on the search path": func(p *project, shared string) {
			p.Setenv("GOBIN", shared+"/")
			p.Setenv("PATH", shared+":/usr/bin:/bin")
			p.suite.Build, p.suite.Run = `cp tool "$GOBIN/"`, "tool"
		},
		"in Cargo's config": func(p *project, shared string) {
			p.Setenv("CARGO_HOME", p.notes)
			write(p.T, p.notes+"/config.toml", "[build]\ntarget-dir = '"+shared+"'\n")
			p.suite.Build, p.suite.Run = `cp tool "$CARGO_BUILD_TARGET_DIR/"`, `"$CARGO_BUILD_TARGET_DIR/tool"`
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			base, head := p.commit("tool", "echo BenchmarkA 1 100 ns/op"), p.commit("tool", "echo BenchmarkA 1 200 ns/op")
			configure(p, t.TempDir())
			pair := samplesOf(t, p.measure(Job{Base: base, Head: head}), "BenchmarkA", "ns").Pairs[0]
			equal(t, [][]float64{pair.Base, pair.Head}, [][]float64{{100}, {200}})
		})
	}
}
