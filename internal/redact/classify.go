package redact

import (
	"net/url"
	"regexp"
	"strings"
)

// TokenPattern matches the token formats of well-known services.
const TokenPattern = `\b(gh[pousr]_[\w.-]{16,}|github_pat_\w{16,}|glpat-[\w-]{16,}|xox[a-z]-[\w-]{10,}|(hf|npm)_[A-Za-z0-9]{30,}` +
	`|pypi-[\w-]{40,}|sk-[\w-]{32,}|(AKIA|ASIA)[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+)`

// minTokenLength tells a token in a URL's user name from a login.
const minTokenLength = 20

var (
	secretName = regexp.MustCompile(`(?i)(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|ASKPASS|APIKEY)S?(_|$)` +
		`|_(KEY|PAT|JWT|AUTH|PASS)(_|$)|^GIT_CONFIG_(COUNT|VALUE|PARAMETERS)`)
	urlUserInfo = regexp.MustCompile(`://([^/\s]+)@`)

	passwordName = regexp.MustCompile(`(?i)(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|APIKEY|API_KEY|_PASS|_PWD)$`)
	digestName   = regexp.MustCompile(`(?i)COMMIT|SHA|HASH|REV|REF|DIGEST|SUM|MD5|VERSION|TAG|SEED|BASE|HEAD|_ID$`)
	// A short number, a boolean, a reference to a variable or a path.
	settingValue = regexp.MustCompile(`(?i)^(\d{1,7}|true|false|none|null|(\$\w+|\$\{\w+\}|~|\.\.?)?(/[\w.-]+)*/?)$`)
	knownFormat  = regexp.MustCompile(TokenPattern + `|PRIVATE KEY-----`)
	hexKey       = regexp.MustCompile(`^[0-9a-fA-F]{32,}$`)
	base64Key    = regexp.MustCompile(`^[A-Za-z0-9+/]{20,}=*$`)
)

// IsSecretVariable reports whether an inherited environment variable may hold a
// secret or lead to one, so that no child process should inherit it.
func IsSecretVariable(name, value string) bool {
	return secretName.MatchString(name) || urlUserInfo.MatchString(value)
}

// IsSecretValue reports whether the value of the environment variable name is
// itself a secret. It is stricter than [IsSecretVariable], since redacting a
// setting such as MAX_TOKENS=4096 would corrupt benchmark names.
func IsSecretValue(name, value string) bool {
	switch {
	case knownFormat.MatchString(value) || len(FindURLSecrets(value)) > 0:
		return true
	case len(value) < MinLength || settingValue.MatchString(value) && !isRandomKey(value):
		return false
	}
	return IsPasswordName(name) || secretName.MatchString(name) && len(value) >= 12 ||
		hexKey.MatchString(value) && !digestName.MatchString(name) || isRandomKey(value)
}

// IsPasswordName reports whether name, such as DB_PASSWORD or API_TOKEN, says
// that the variable's value is itself a secret.
func IsPasswordName(name string) bool { return passwordName.MatchString(name) }

// isRandomKey tells base64 from an identifier or a path by how often the
// character class changes: at about 60% of the characters of random data.
func isRandomKey(value string) bool {
	changeCount := 0
	for index := 1; index < len(value); index++ {
		if value[index]>>5 != value[index-1]>>5 { // digits, upper case and lower case are 32 codes apart
			changeCount++
		}
	}
	return base64Key.MatchString(value) && !hexKey.MatchString(value) &&
		strings.ContainsAny(value, "0123456789") && strings.ToLower(value) != value && 20*changeCount >= 9*len(value)
}

// FindURLSecrets returns the passwords of the URLs in text, and each user name
// that is long enough to be a token, both as written and percent-decoded.
func FindURLSecrets(text string) (secrets []string) {
	for _, groups := range urlUserInfo.FindAllStringSubmatch(text, -1) {
		user, password, _ := strings.Cut(groups[1], ":")
		if len(user) < minTokenLength {
			user = ""
		}
		for _, secret := range []string{user, password} {
			if secret != "" {
				decoded, _ := url.PathUnescape(secret) // "" on error, which a Set ignores
				secrets = append(secrets, secret, decoded)
			}
		}
	}
	return secrets
}
