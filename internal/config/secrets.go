package config

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	githubTokenVariable  = "GITHUB_TOKEN"
	triggerTokenVariable = "PERFBOT_TRIGGER_TOKEN"
)

// credential returns the path of a file that systemd has passed, or "".
func credential(name string) string {
	path := filepath.Join(os.Getenv("CREDENTIALS_DIRECTORY"), name)
	if _, err := os.Stat(path); err != nil || !filepath.IsAbs(path) {
		return ""
	}
	return path
}

// GitHubSecrets returns the App's private key if an App is configured, and else
// the token. Without [github] it returns neither.
func (c Config) GitHubSecrets() (token string, appKey []byte, err error) {
	switch {
	case c.GitHub == nil:
		return "", nil, nil
	case c.GitHub.AppID == 0:
		token, err = findToken(c.GitHub.TokenFile, githubTokenVariable)
		if token == "" && err == nil {
			err = fmt.Errorf("[github] has no token: set %s or token_file, or app_id and app_key_file", githubTokenVariable)
		}
		return token, nil, err
	case c.GitHub.AppKeyFile == "":
		return "", nil, errors.New("[github] has app_id but no private key: set app_key_file")
	}
	key, err := readSecret(c.GitHub.AppKeyFile)
	if err != nil {
		return "", nil, err
	}
	return "", []byte(key), nil
}

// TriggerToken returns the token of the HTTP API. If none is given, it is
// generated once into a private file, whose path is then returned too.
func (c Config) TriggerToken() (token, fileIfGenerated string, err error) {
	if token, err = findToken(c.TriggerTokenFile, triggerTokenVariable); token != "" || err != nil {
		return token, "", err
	}
	path := c.generatedTokenFile()
	if _, err := os.Lstat(path); err != nil {
		if err := generateToken(path); err != nil {
			return "", "", fmt.Errorf("cannot generate the trigger token: %w", err)
		}
	}
	token, err = findToken(path, triggerTokenVariable)
	return token, path, err
}

func (c Config) generatedTokenFile() string { return filepath.Join(c.DataDir, "trigger-token") }

// findToken prefers the file, because a variable may be left over from other
// work and belong to another account or server.
func findToken(file, variable string) (token string, err error) {
	token, source := strings.TrimSpace(os.Getenv(variable)), "$"+variable
	if file != "" {
		source = file
		if token, err = readSecret(file); err != nil {
			return "", err
		}
	}
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("%s must hold the token alone, as one word of ASCII", source)
	}
	return token, nil
}

func readSecret(path string) (string, error) {
	text, err := readText(path)
	if err != nil {
		return "", fmt.Errorf("cannot read a secret: %w", err)
	}
	if text = strings.TrimSpace(text); text == "" {
		return "", fmt.Errorf("%s is empty; save the secret in it", path)
	}
	return text, nil
}

// generateToken links a finished file into place, so that a crash leaves no
// empty token and two processes that start together agree on one.
func generateToken(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".trigger-token-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(rand.Text() + "\n")
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
