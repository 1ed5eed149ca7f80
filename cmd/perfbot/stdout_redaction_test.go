package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestStandardOutputRedactsStoredRows(t *testing.T) {
	const secret = "late+<9Wk3>"
	p := parallelProject(t)
	p.night("Z" + secret + "=100")
	p.night("Z" + secret + "=150")
	p.env = append(p.env, "UPLOAD_TOKEN="+secret)
	for _, args := range [][]string{{"findings"}, {"findings", "--json"}, {"export"}} {
		stdout := p.perfbot(args...)
		p.contains(stdout, "[redacted]")
		p.assertOmits(args[0], stdout, "9Wk3")
	}
}

func TestExportKeepsNumberThatEqualsSecret(t *testing.T) {
	p := parallelProject(t)
	p.write("results.txt", "BenchmarkA 1 987654321 ns/op\n")
	p.env = append(p.env, "SERIAL=987654321")
	p.writeConfig("run = 'true'\nenv.SERIAL.variable = 'SERIAL'")
	p.finish(0, p.bare("import", "results.txt", "--suite", "imported"))
	stdout, _ := p.finish(0, p.bare("export"))
	p.contains(stdout, `"values":[987654321]`)
}

func TestDoctorRedactsDiagnoses(t *testing.T) {
	const secret = "serial-8Rz1"
	p := parallelProject(t)
	p.env = append(p.env, "UPLOAD_TOKEN="+secret)
	p.writeConfig("run = 'true'\nbranch = '" + secret + "'")
	stdout, stderr := p.finish(1, p.bare("doctor"))
	p.contains(stdout, "[redacted]")
	p.assertOmits("doctor", stdout+stderr, secret)
}

func TestInitWritesOwnerOnlyConfig(t *testing.T) {
	p := parallelProject(t)
	configPath := filepath.Join(t.TempDir(), "new.toml")
	p.finish(1, p.bare("init", "--config", configPath, "repo")) // writes a skeleton, since repo has no known harness
	info, err := os.Stat(configPath)
	p.check(err)
	p.equal(info.Mode().Perm(), os.FileMode(0o600))
}
