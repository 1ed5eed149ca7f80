package config

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestErrorsNameFileLineAndKey(t *testing.T) {
	const suite = "[[suite]]\nname = 'a'\nrepo = '.'\nrun = 'true'\n"
	const github = "[github]\nrepo = 'a/b'\n"
	for text, want := range map[string]string{
		"\nshedule = '@daily'":         `2: shedule: unknown key; did you mean "schedule"?`,
		"[[suites]]":                   `1: suites: unknown key; did you mean "suite"?`,
		"[suite]":                      `1: suite: must be headed [[suite]]`,
		"[[github]]":                   `1: github: must be one table`,
		"schedule = '0 0 30 2 *'":      `1: schedule: "0 0 30 2 *" is not a usable schedule: it never fires`,
		"listen = '8080'":              `1: listen: "8080" is not a host and port`,
		"cache_size = 20":              `1: cache_size: "20" is not a size`,
		"cache_size = '1,5GB'":         `1: cache_size: "1,5GB" is not a size`,
		"keep_samples = '999999999d'":  `1: keep_samples: "999999999d" is not a time`,
		"data_dir = '$HOME/x'":         `1: data_dir: only ~/ is expanded`,
		"listen = ':1'\nlisten = ':2'": `2: listen: not valid TOML`,
		"[github]":                     `1: github.repo: missing`,
		"[github]\nrepo = 'https://u:hunter2@x/a/b'":     `2: github.repo: must be "owner/name"`,
		github + "token = 'hunter2'":                     `3: github.token: unknown key; secrets stay out`,
		github + "token = hunter2":                       `3: token: not valid TOML`,
		github + "api_url = 'http://example.com'":        `3: github.api_url: must start with https://`,
		github + "api_url = 'http://127.0.0.1.example'":  `3: github.api_url: must start with https://`,
		github + "api_url = 'https://u:hunter2@example'": `3: github.api_url: must be a URL`,
		github + "installation_id = 1":                   `1: github.app_id: missing`,
		github + "digest = 'weekly'":                     `3: github.digest: "weekly" is not one of`,
		github + "max_new_issues = 0":                    `3: github.max_new_issues: must be from 1`,
		"\n[[suite]]\nname = 'a'\nrepo = '.'":            `2: suite.run: missing`,
		"[[suite]]\nbuiltin = true\nname = '../x'":       `3: suite.name: "../x" is not a name`,
		"[[suite]]\nbuiltin = true\nrun = 'x'":           `3: suite.run: the built-in suite has its own recipe`,
		"[[suite]]\nbuiltin = true\nbranch = 'x'":        `3: suite.branch: needs repo`,
		"suite = [\n{builtin = true},\n{name = 'b'}]":    `3: suite.repo: missing`,
		suite + suite:                           `6: suite.name: "a" is used twice`,
		suite + "threshold = 3":                 `5: suite.threshold: 3 is ambiguous; write "3%" or "300%"`,
		suite + "threshold = '0.03'":            `5: suite.threshold: 0.03 is ambiguous; write "0.03%" or "3%"`,
		suite + "threshold = 'NaN%'":            `5: suite.threshold: "NaN%" is not a percentage`,
		suite + "timeout = 30":                  `5: suite.timeout: "30" is not a time`,
		suite + "timeout = 30m":                 `5: timeout: not valid TOML`,
		suite + "Budget = '1h'":                 `5: suite.Budget: unknown key; did you mean "budget"?`,
		suite + "listen = ':1'":                 `5: suite.listen: unknown key; it belongs at the top`,
		suite + "submodules = 'yes'":            `5: suite.submodules: must be true or false`,
		suite + "branch = '--all'":              `5: suite.branch: "--all" is not the name`,
		suite + "results = '/tmp/out.json'":     `5: suite.results: "/tmp/out.json" is not a relative path`,
		suite + "dir = '../x'":                  `5: suite.dir: "../x" is not a relative path`,
		suite + "pinned = ['./']":               `5: suite.pinned: pinning the whole checkout`,
		suite + "imports = ['my-package']":      `5: suite.imports: "my-package" is not a module`,
		suite + "layouts = 8":                   `5: suite.layouts: needs a build command`,
		suite + "[suite.env]\nA = 1":            `6: suite.env.A: must be text`,
		suite + "env.'A=B' = ''":                `5: suite.env.A=B: "A=B" is not the name`,
		suite + "[[suite.target]]\ngpu = 'any'": `5: suite.target.name: missing`,

		suite + "[[suite.benchmark]]\nmatch = 'a'\n[[suite.benchmark]]\nmatch = '*'\nwas = 'b'": `9: suite.benchmark.was: needs match`,
	} {
		_, err := parse("c.toml", text)
		if message := fmt.Sprint(err); !strings.Contains(message, "c.toml:"+want) || strings.Contains(message, "hunter2") {
			t.Errorf("%q\n got %s\nwant %s", text, message, want)
		}
	}
}

func TestLimits(t *testing.T) {
	var unknown strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&unknown, "k%d = 1\n", i)
	}
	for want, text := range map[string]string{
		"limit of 1 MiB": strings.Repeat("#", maxFileBytes+1),
		"not valid TOML": "a = " + strings.Repeat("[", 500_000) + strings.Repeat("]", 500_000),
		"and 990 more":   unknown.String(),
	} {
		if _, err := Load(write(t, filepath.Join(t.TempDir(), "c.toml"), text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %.200v, want %q", err, want)
		}
	}
}

func TestAnyBadValueIsBlamedOnItsLine(t *testing.T) {
	lines := strings.Split(everyKey, "\n")
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.SampledFrom([]string{"[[1], {a = 1}]", "1979-05-27", "[{a.b = [2]}]", "nan", "'open"}).Draw(t, "value")
		i := rapid.IntRange(0, len(lines)-1).Draw(t, "line")
		key, old, found := strings.Cut(lines[i], " = ")
		if !found || old == `"""` {
			return
		}
		_, err := parse("c.toml", strings.Join(lines[:i], "\n")+strings.Repeat("\n", min(i, 1))+key+" = "+value+"\n"+strings.Join(lines[i+1:], "\n"))
		if message := fmt.Sprint(err); !strings.Contains(message, fmt.Sprintf("c.toml:%d: ", i+1)) || !strings.Contains(message, key+": ") {
			t.Fatalf("%s = %s on line %d gave %s", key, value, i+1, message)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(everyKey)
	f.Add("suite = [{builtin = true, env.A = '', target = [{name = 'a'}]}]")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parse("c.toml", text); err != nil && !strings.HasPrefix(err.Error(), "c.toml:") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
