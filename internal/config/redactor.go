package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/redact"
)

// AddSecrets adds to set every secret that perfbot holds or passes on, whether
// or not the present command uses it. A source that is missing is skipped.
func (c Config) AddSecrets(set *redact.Set) {
	set.AddFiles(c.listSecretOnlyFiles()...)
	// git inherits all of these, and commands inherit those with an ordinary name.
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); redact.IsSecretVariable(name, value) && redact.IsSecretValue(name, value) {
			set.Add(value)
		}
	}
	set.Add(os.Getenv(githubTokenVariable), os.Getenv(triggerTokenVariable))
	for _, suite := range c.Suites {
		set.Add(listLiteralSecrets(suite)...)
		for _, secret := range suite.SecretEnv {
			set.Add(os.Getenv(secret.Variable))
			// A literal URL may take its password from a variable.
			set.Add(redact.FindURLSecrets(os.ExpandEnv(secret.Value))...)
		}
	}
}

// listLiteralSecrets returns the secrets that the config file itself holds for suite.
func listLiteralSecrets(suite bench.Suite) (secrets []string) {
	for _, secret := range suite.SecretEnv {
		if secret.IsLiteral() {
			secrets = append(secrets, secret.Value)
		}
	}
	return append(secrets, redact.FindURLSecrets(suite.Repo+" "+suite.BenchRepo)...)
}

// SecretFiles lists the files that hold a secret, the config file included if
// it does. Some may not exist yet.
func (c Config) SecretFiles() []string {
	files := c.listSecretOnlyFiles()
	if slices.ContainsFunc(c.Suites, func(s bench.Suite) bool { return len(listLiteralSecrets(s)) > 0 }) {
		files = append(files, c.Path)
	}
	return files
}

// listSecretOnlyFiles lists the files whose whole content is one secret.
func (c Config) listSecretOnlyFiles() []string {
	files := []string{c.TriggerTokenFile, c.generatedTokenFile()}
	if c.GitHub != nil {
		files = append(files, c.GitHub.TokenFile, c.GitHub.AppKeyFile)
	}
	for _, suite := range c.Suites {
		files = append(files, suite.RepoTokenFile)
		for _, secret := range suite.SecretEnv {
			files = append(files, secret.File)
		}
	}
	// systemd passes a credential whether or not the config uses it.
	if directory := os.Getenv("CREDENTIALS_DIRECTORY"); filepath.IsAbs(directory) {
		entries, _ := os.ReadDir(directory) // what perfbot cannot list, its children cannot either
		for _, entry := range entries {
			files = append(files, filepath.Join(directory, entry.Name()))
		}
	}
	slices.Sort(files)
	return slices.DeleteFunc(slices.Compact(files), func(path string) bool { return path == "" })
}
