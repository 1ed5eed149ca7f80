package proc

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/perfbot/perfbot/internal/redact"
)

var (
	// These would point a child at the repository, or the job, that started perfbot.
	outerContext = regexp.MustCompile(`^(GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE|PREFIX)` +
		`|PERFBOT_(TURNS|ONLY|PROFILE|LAYOUT|BENCHMARKS)|NOTIFY_SOCKET)=`)
)

// TrustedEnviron is the environment for git, which may need the user's
// credentials and runs no code of the watched repository.
func TrustedEnviron() []string {
	return slices.DeleteFunc(os.Environ(), outerContext.MatchString)
}

// Environ is perfbot's environment without anything that looks like a secret.
func Environ() []string {
	return slices.DeleteFunc(TrustedEnviron(), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return redact.IsSecretVariable(name, value)
	})
}

// Lookup finds a variable in env. As for a process, the last entry wins.
func Lookup(env []string, name string) (string, bool) {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value, true
		}
	}
	return "", false
}

var reference = regexp.MustCompile(`\$\w+|\$\{\w+\}`)

// Expand replaces references to the variables of env, and leaves any other
// dollar sign alone.
func Expand(text string, env []string) string {
	return reference.ReplaceAllStringFunc(text, func(ref string) string {
		if value, ok := Lookup(env, strings.Trim(ref, "${}")); ok {
			return value
		}
		return ref
	})
}

// Quote makes text one word of a shell command.
func Quote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
