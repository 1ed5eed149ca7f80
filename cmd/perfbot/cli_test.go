package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestCompareAndBisectPostAndMoveNothing(t *testing.T) {
	p := parallelProject(t).withGitHub()
	p.env = nil // neither needs the token
	good := p.commit()
	culprit := p.commit("A=110", "B=100", "D=1")
	p.commit()
	type line struct {
		Name, Verdict     string
		Change, Low, High *float64
	}
	lines := decodeLines[line](p, p.perfbot("compare", "--json", good, "main"))
	var verdicts []string
	for _, l := range lines {
		verdicts = append(verdicts, l.Verdict)
	}
	p.equal(verdicts, []string{"slower", "faster", "same", "new"})
	p.near(*lines[0].Change, 0.10, 0.01)
	p.equal([]bool{*lines[0].Low > 0, *lines[0].High > *lines[0].Change, lines[3].Change == nil}, []bool{true, true, true})

	causes := decodeLines[found](p, p.perfbot("bisect", "HEAD~2", "HEAD", "--json"))
	p.equal([]any{causes[0].Kind, causes[0].Commits}, []any{"regression", []string{culprit}})
	p.contains(p.perfbot("bisect", good, "main"), culprit)
	p.expect()
	p.equal([]int{len(p.export()), len(p.github.Requests())}, []int{0, 0})
}

func TestBadUsageIsStatusTwo(t *testing.T) {
	p := parallelProject(t)
	for want, args := range map[string][]string{
		"unknown command":      {"frobnicate"},
		"unknown flag":         {"run", "--frobnicate"},
		"compare BASE HEAD":    {"compare", "main"},
		"no-such-ref":          {"compare", "main", "no-such-ref"},
		`no suite is named "x`: {"run", "--suite", "x"},
		"absent.toml":          {"findings", "--config", "absent.toml"},
		`"suite" not set`:      {"import", "results.json"},
		"no finding 7":         {"accept", "7"},
	} {
		p.contains(p.fails(2, args...), want)
	}
	p.suite = `treshold = "3%"`
	p.contains(p.fails(2, "run"), "treshold", "perfbot.toml:9")
	p.suite, p.top = "", "[github]\nrepo = \"acme/binding\"\napi_url = \"http://127.0.0.1:1/\""
	p.contains(p.fails(2, "run"), "GITHUB_TOKEN")
	p.contains(p.fails(2, "serve"), "GITHUB_TOKEN")
}

func TestImportedResultsComeBackThroughExportAndDetect(t *testing.T) {
	p := parallelProject(t)
	args := []string{"import", "--suite", "old"}
	for i := range 40 {
		name := "results/" + cost(float64(1000+i)) + ".txt"
		p.write(name, "\ufeffBenchmarkA 1 "+cost(1+float64(i/30)/5+float64(i*7%40)/1000)+" us/op\r\n")
		args = append(args, name)
	}
	p.write("cut.json", `{"benchmarks": [{"name": "x", "real_`)
	p.contains(p.fails(1, append(args, "cut.json")...), "cut.json")
	p.contains(p.perfbot(args...), "stored already")
	series := p.export()["A"]
	p.equal([]any{series.Unit, len(series.Values), series.Values[0]}, []any{"ns", 40, 1000.0})

	p.write("series.jsonl", p.perfbot("export", "--suite", "old"))
	p.equal(p.perfbot("detect", "series.jsonl"), `{"name":"BenchmarkA","unit":"ns","changes":[30]}`+"\n")
	p.contains(p.perfbot("detect", "--replay", "series.jsonl"), `"index":30}]`)
	p.contains(p.perfbot("detect", "--replay", "--threshold", "50%", "series.jsonl"), `"alerts":[]`)
	p.write("gap.jsonl", "\n"+`{"name":"a","lower_is_better":true,"values":[1,null]}`)
	p.contains(p.fails(1, "detect", "gap.jsonl"), "line 2", "null")
	p.expect()
}

func TestBackfillGoesCoarseToFineAndResumes(t *testing.T) {
	p := parallelProject(t)
	start := p.commit()
	var commits []string
	for _, edit := range []string{"A=101", "A=102", "A=150", "A=104", "A=105"} {
		commits = append(commits, p.commit(edit))
	}
	p.write("unbuildable-"+commits[2], "")
	out := p.perfbot("backfill", start+"..main")
	p.contains(out, "1 of 5: measured "+commits[4][:7], "2 of 5: measured "+commits[0][:7], "Passed over: 1")
	p.check(os.Remove(filepath.Join(p.dir, "unbuildable-"+commits[2])))
	p.contains(p.perfbot("backfill", start+"..main"), "1 of 1: measured "+commits[2][:7])
	p.equal(p.export()["A"].Commits, commits)
	p.night()
	p.expect()
}

func TestSelftestTellsTheNoise(t *testing.T) {
	p := parallelProject(t)
	p.noise = 0.01
	type sight struct {
		Noise, Smallest float64
		Trials          int
		FalseAlarms     int `json:"false_alarms"`
	}
	sights := decodeLines[sight](p, p.perfbot("selftest", "--json"))
	p.equal(len(sights), 3)
	for _, s := range sights {
		p.near(s.Noise, 0.014, 0.006)
		p.near(s.Smallest, 0.04, 0.0101)
		p.equal([]int{s.Trials, s.FalseAlarms}, []int{10, 0})
	}
}

func TestDoctorNamesWhatIsMissing(t *testing.T) {
	p := parallelProject(t).withGitHub()
	p.contains(p.perfbot("doctor"), "disk", "git")
	p.env = []string{"GITHUB_TOKEN=wrong"}
	out, _ := p.finish(1, p.command("doctor"))
	p.contains(out, "FAILED")
	p.equal(len(p.github.Issues()), 0)
}

func TestWithNoConfigItMeasuresTheBindingThatItCarries(t *testing.T) {
	slow(t)
	p := parallelProject(t)
	out, _ := p.finish(0, p.bare("run"))
	p.contains(out, "C time", "Overhead", "current device", "compute capability", "tensor map encode", "launch with 16 arguments")
	exportedLines, _ := p.finish(0, p.bare("export"))
	series := decodeLines[exported](p, exportedLines)
	if _, err := os.Stat("/dev/nvidiactl"); err != nil {
		p.contains(out, "null driver")
		p.equal(slices.ContainsFunc(series, func(s exported) bool { return !strings.Contains(s.Hardware, "null driver") }), false)
	}
}

func TestConfigPostsOnlyItsOwnSuitesFromASharedDataFolder(t *testing.T) {
	p := parallelProject(t)
	p.night()
	p.night("A=200")
	p.withGitHub().write("other.toml", "data_dir = \"state\"\n[github]\nrepo = \"acme/binding\"\napi_url = \""+p.github.URL+"\"\n"+
		"[[suite]]\nname = \"other\"\nrepo = \"repo\"\nrun = \"echo BenchmarkOther 1 5 ns/op\"")
	p.perfbot("run", "--config", "other.toml")
	issues := p.github.Issues()
	p.equal(len(issues), 1)
	p.contains(issues[0].Title, "[other]")
}

func TestSettingsThatFitNothingAreNamed(t *testing.T) {
	p := parallelProject(t)
	p.suite = "ignore = [\"BenchmarkD\", \"Benchmrk*\"]\n[[suite.benchmark]]\nmatch = \"BenchmarkB\"\ntwin = \"BenchmarkTwin\""
	p.night("D-8=10")
	p.commit("D-8=20")
	p.contains(p.perfbot("run"), `"Benchmrk*" fits no benchmark`, `twin "BenchmarkTwin"`, "ignored")
	p.expect()
}

func TestImportForAConfiguredSuiteIsPlacedByItsCommit(t *testing.T) {
	p := parallelProject(t)
	old := p.commit()
	head := p.night()
	p.write("old.txt", "BenchmarkA 1 90 ns/op\n")
	p.perfbot("import", "old.txt", "--suite", "s", "--commit", "HEAD~1", "--hardware", p.export()["A"].Hardware)
	p.equal(p.export()["A"].Commits, []string{old, head})
}
