package config

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/redact"
)

var variableReference = regexp.MustCompile(`^\$(?:(\w+)|\{(\w+)\})$`)

// readEnv splits a suite's `env` table into Env and SecretEnv.
func readEnv(suite *table, s *bench.Suite) {
	env := suite.table("env")
	if env == nil {
		return
	}
	s.Env = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(env.values)) {
		if _, err := parseVariable(name); err != nil {
			env.fail(name, "%v", err)
		}
		entry, isSecret := readEnvEntry(env, name)
		if !isSecret {
			s.Env[name] = entry.Value
			continue
		}
		if entry.IsLiteral() && len(strings.TrimSpace(entry.Value)) < redact.MinLength {
			env.fail(name, "a secret needs at least %d bytes to be redacted", redact.MinLength)
		}
		if s.SecretEnv == nil {
			s.SecretEnv = map[string]bench.Secret{}
		}
		s.SecretEnv[name] = entry
	}
}

func readEnvEntry(env *table, name string) (entry bench.Secret, isSecret bool) {
	if _, isTable := env.values[name].(map[string]any); !isTable {
		return classifyLiteral(name, env.text(name, ""))
	}
	t := env.table(name)
	entry = bench.Secret{Variable: parsed(t, "variable", "", parseVariable), File: t.path("file", ""), Value: t.text("value", "")}
	hasValue := t.has("value") && t.has("secret")
	if hasValue && len(t.values) != 2 || !hasValue && (len(t.values) != 1 || !t.has("variable") && !t.has("file")) {
		env.fail(name, `must be text, { variable = "NAME" }, { file = "PATH" } or { value = "TEXT", secret = true|false }`)
	}
	return entry, t.flag("secret", true)
}

// classifyLiteral decides whether an entry that is plain text is a secret.
// TOKEN = "$NAME" is short for TOKEN = { variable = "NAME" }.
func classifyLiteral(name, value string) (entry bench.Secret, isSecret bool) {
	if groups := variableReference.FindStringSubmatch(value); groups != nil {
		variable := groups[1] + groups[2]
		if redact.IsPasswordName(name) || redact.IsPasswordName(variable) {
			return bench.Secret{Variable: variable}, true
		}
	}
	return bench.Secret{Value: value}, redact.IsSecretValue(name, value)
}

// ResolveSecretEnv returns a copy of suite in which each entry of SecretEnv has
// its Value.
func ResolveSecretEnv(suite bench.Suite) (bench.Suite, error) {
	suite.SecretEnv = maps.Clone(suite.SecretEnv)
	for _, name := range slices.Sorted(maps.Keys(suite.SecretEnv)) {
		secret := suite.SecretEnv[name]
		var err error
		if secret.Value, err = readSecretValue(secret); err != nil {
			return suite, fmt.Errorf("suite %q: env.%s: %w", suite.Name, name, err)
		}
		suite.SecretEnv[name] = secret
	}
	return suite, nil
}

func readSecretValue(secret bench.Secret) (value string, err error) {
	// Linux limits an entry of the environment to 128 KiB (MAX_ARG_STRLEN).
	const maxValueBytes = 100 << 10
	source := secret.File
	switch {
	case secret.IsLiteral():
		return secret.Value, nil
	case secret.File != "":
		if value, err = readSecret(secret.File); err != nil {
			return "", err
		}
	default:
		source = "$" + secret.Variable
		if value = strings.TrimSpace(os.Getenv(secret.Variable)); value == "" {
			return "", fmt.Errorf("%s is not set in perfbot's environment", source)
		}
	}
	if len(value) < redact.MinLength || len(value) > maxValueBytes || strings.ContainsRune(value, 0) {
		return "", fmt.Errorf("%s must hold %d to %d bytes of text without NUL", source, redact.MinLength, maxValueBytes)
	}
	return value, nil
}

// UnsetSecretVariables removes the variables that `env` entries read from this
// process's environment, so that no other suite, pull request or Slurm job
// inherits them. One that the runner withholds anyway stays, since git may need it.
func (c Config) UnsetSecretVariables() {
	for _, suite := range c.Suites {
		for _, secret := range suite.SecretEnv {
			if name := secret.Variable; name != "" && !redact.IsSecretVariable(name, os.Getenv(name)) {
				os.Unsetenv(name)
			}
		}
	}
}
