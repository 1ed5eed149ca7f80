package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/redact"
)

const minimalSuite = "[[suite]]\nname = 'a'\nrepo = '.'\nrun = 'true'\n"

func TestIsolationKeys(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "c.toml"), minimalSuite+
		"trusted = true\nsandbox_memory = '2GiB'\nsandbox_processes = 64\nsandbox_disk = '5GB'\n"+strings.Replace(minimalSuite, "'a'", "'b'", 1))
	suites := mustLoad(t, path).Suites
	if s := suites[0]; !s.Trusted || s.Sandbox != (bench.SandboxLimits{MemoryBytes: 2 << 30, ProcessCount: 64, DiskBytes: 5e9}) {
		t.Errorf("configured suite has Trusted %t, Sandbox %+v", s.Trusted, s.Sandbox)
	}
	if s := suites[1]; s.Trusted || s.Sandbox != (bench.SandboxLimits{}) {
		t.Errorf("default suite has Trusted %t, Sandbox %+v", s.Trusted, s.Sandbox)
	}
}

func TestEnvSeparatesSecrets(t *testing.T) {
	directory := t.TempDir()
	file := write(t, filepath.Join(directory, "license"), "\ufefffrom-$file\r\n")
	t.Setenv("SERIAL", "from-variable")
	t.Setenv("HUB_TOKEN", "from-reference")
	c := mustLoad(t, write(t, filepath.Join(directory, "c.toml"), minimalSuite+`[suite.env]
A = { file = "license" }
B = { variable = "SERIAL" }
C = "${HUB_TOKEN}"
D = { value = "marked", secret = true }
DATA_TOKEN = "literal"
DB_PASSWORD = { value = "postgres", secret = false }
PYTHONPATH = "$PERFBOT_CHECKOUT/src"
`))
	suite, err := ResolveSecretEnv(c.Suites[0])
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(map[string]string{"DB_PASSWORD": "postgres", "PYTHONPATH": "$PERFBOT_CHECKOUT/src"}, suite.Env); diff != "" {
		t.Error(diff)
	}
	expected := map[string]bench.Secret{
		"A": {File: file, Value: "from-$file"}, "B": {Variable: "SERIAL", Value: "from-variable"},
		"C": {Variable: "HUB_TOKEN", Value: "from-reference"}, "D": {Value: "marked"}, "DATA_TOKEN": {Value: "literal"},
	}
	if diff := cmp.Diff(expected, suite.SecretEnv); diff != "" {
		t.Error(diff)
	}
	if text := fmt.Sprintf("%+v", suite); strings.Contains(text, "from-") {
		t.Errorf("formatting the suite prints a secret: %s", text)
	}
	if diff := cmp.Diff(c.Suites[0].DescribeSecretEnv(), suite.DescribeSecretEnv()); diff != "" {
		t.Errorf("the cache key depends on a value from a variable or file: %s", diff)
	}
	if c.UnsetSecretVariables(); os.Getenv("SERIAL") != "" {
		t.Error("children still inherit $SERIAL")
	}
}

func TestInvalidEnvSecretNamesItsCause(t *testing.T) {
	directory := t.TempDir()
	write(t, filepath.Join(directory, "short"), "abc\n")
	write(t, filepath.Join(directory, "binary"), "abc\x00def")
	for entry, expected := range map[string]string{
		`{}`:                                  "suite.env.A: must be text, { variable",
		`{ value = "text" }`:                  "suite.env.A: must be text, { variable",
		`{ file = "a", variable = "B" }`:      "suite.env.A: must be text, { variable",
		`{ variable = "B", secret = false }`:  "suite.env.A: must be text, { variable",
		`{ variables = "B" }`:                 `did you mean "variable"?`,
		`{ value = "abc", secret = true }`:    "at least 4 bytes",
		`{ variable = "PERFBOT_TEST_UNSET" }`: `suite "a": env.A: $PERFBOT_TEST_UNSET is not set`,
		`{ file = "missing" }`:                "missing: no such file",
		`{ file = "short" }`:                  "short must hold 4 to",
		`{ file = "binary" }`:                 "without NUL",
	} {
		c, err := Load(write(t, filepath.Join(directory, "c.toml"), minimalSuite+"env.A = "+entry))
		if err == nil {
			_, err = ResolveSecretEnv(c.Suites[0])
		}
		if !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("%s: error is %v, expected %q", entry, err, expected)
		}
	}
}

func TestAddSecretsCoversEverySource(t *testing.T) {
	directory, credentials := t.TempDir(), t.TempDir()
	secrets := []string{"url%2Fpassword", "url/password", "token-in-the-user-name-0", "literal-value", "index-password"}
	files := []string{write(t, filepath.Join(credentials, "unused"), "secret-unused"), filepath.Join(directory, "c.toml")}
	for _, name := range []string{"app-key", "api", "trigger-token", "clone", "license"} {
		files, secrets = append(files, write(t, filepath.Join(directory, name), "secret-"+name+"\n")), append(secrets, "secret-"+name)
	}
	for _, name := range []string{githubTokenVariable, triggerTokenVariable, "SERIAL", "AWS_SECRET_ACCESS_KEY"} {
		t.Setenv(name, "secret-"+name)
		secrets = append(secrets, "secret-"+name)
	}
	t.Setenv("CREDENTIALS_DIRECTORY", credentials)
	c := mustLoad(t, write(t, filepath.Join(directory, "c.toml"), `data_dir = "."
trigger_token_file = "api"
github = { repo = "a/b", app_id = 1, installation_id = 2, app_key_file = "app-key" }
[[suite]]
name = "a"
run = "true"
repo = "https://login:url%2Fpassword@example.org/a.git"
bench_repo = "https://token-in-the-user-name-0@example.org/b.git"
repo_token_file = "clone"
env = { A.file = "license", B.variable = "SERIAL", C_TOKEN = "literal-value", INDEX = "https://me:index-password@example.org" }
`))
	set := redact.New()
	c.AddSecrets(set)
	for _, secret := range append(secrets, "secret-unused") {
		if actual := set.Redact(secret); actual != redact.Marker {
			t.Errorf("%q is redacted to %q", secret, actual)
		}
	}
	if text := "login " + credentials; set.Redact(text) != text {
		t.Errorf("%q is redacted to %q", text, set.Redact(text))
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(files)), slices.Sorted(slices.Values(c.SecretFiles()))); diff != "" {
		t.Error(diff)
	}
}
