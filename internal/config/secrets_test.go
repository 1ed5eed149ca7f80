package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestGitHubSecrets(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "saved"), "\ufeff from-file\r\n\r\n")
	write(t, filepath.Join(dir, "blank"), "\n")
	write(t, filepath.Join(dir, "words"), "token: hunter2")
	const app = "app_id = 1\n"
	for _, c := range []struct{ keys, variable, token, key, err string }{
		{keys: "", err: "[github] has no token"},
		{keys: "", variable: "from-env\n", token: "from-env"},
		{keys: "token_file = 'saved'", variable: "from-env", token: "from-file"},
		{keys: "token_file = 'absent'", variable: "from-env", err: "absent: no such file"},
		{keys: "token_file = 'blank'", err: "blank is empty"},
		{keys: "token_file = 'words'", err: "words must hold the token alone"},
		{keys: app + "app_key_file = 'saved'", variable: "from-env", key: "from-file"},
		{keys: app, variable: "from-env", err: "no private key"},
	} {
		t.Setenv(githubTokenVariable, c.variable)
		token, key, err := mustLoad(t, write(t, filepath.Join(dir, "c.toml"), "[github]\nrepo = 'a/b'\n"+c.keys)).GitHubSecrets()
		if token != c.token || string(key) != c.key || (err != nil) != (c.err != "") || !strings.Contains(fmt.Sprint(err), c.err) {
			t.Errorf("%+v gave %q, %q, %v", c, token, key, err)
		}
	}
}

func TestSystemdCredentials(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("CREDENTIALS_DIRECTORY", dir)
	want := []string{filepath.Join(dir, "clone"), filepath.Join(dir, "data/trigger-token")}
	for _, name := range []string{"github-app-key", "github-token", "trigger-token"} {
		want = append(want, write(t, filepath.Join(dir, name), name))
	}
	c := mustLoad(t, write(t, filepath.Join(t.TempDir(), "c.toml"), fmt.Sprintf(
		"data_dir = '%[1]s/data'\ngithub.repo = 'a/b'\n[[suite]]\nbuiltin = true\nrepo = '.'\nrepo_token_file = '%[1]s/clone'", dir)))
	if token, _, err := c.GitHubSecrets(); token != "github-token" {
		t.Errorf("got %q, %v", token, err)
	}
	if token, generated, err := c.TriggerToken(); token != "trigger-token" || generated != "" {
		t.Errorf("got %q, %q, %v", token, generated, err)
	}
	if got := c.SecretFiles(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTriggerTokenIsGeneratedOnce(t *testing.T) {
	c := Config{DataDir: filepath.Join(t.TempDir(), "new")}
	tokens := make([]string, 8)
	var starts sync.WaitGroup
	for i := range tokens {
		starts.Go(func() { tokens[i], _, _ = c.TriggerToken() })
	}
	starts.Wait()
	token, file, err := c.TriggerToken()
	if err != nil || len(token) < 26 || !slices.Equal(slices.Compact(tokens), []string{token}) {
		t.Fatalf("got %q, then %q, %v", tokens, token, err)
	}
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
	t.Setenv(triggerTokenVariable, "given")
	if token, file, err := c.TriggerToken(); token != "given" || file != "" {
		t.Errorf("got %q, %q, %v", token, file, err)
	}
}
