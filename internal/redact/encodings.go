package redact

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
)

// minFragmentLength is the least length of a pattern that is only part of a
// secret: one of its lines, or its base64 form without the ends.
const minFragmentLength = 10

// listEncodings returns the forms in which programs commonly print secret.
func listEncodings(secret string) []string {
	if len(secret) < MinLength {
		return nil
	}
	jsonText, _ := json.Marshal(secret) // a string always encodes
	goText := strconv.Quote(secret)
	encodings := []string{
		secret, url.QueryEscape(secret), url.PathEscape(secret), url.User(secret).String(),
		string(jsonText[1 : len(jsonText)-1]), goText[1 : len(goText)-1],
		// `set -x` in bash and in dash.
		strings.ReplaceAll(secret, "'", `'\''`), strings.ReplaceAll(secret, "'", `'"'"'`),
	}
	for _, fragment := range append(listBase64Fragments(secret), strings.Split(secret, "\n")...) {
		if fragment = strings.TrimSpace(fragment); len(fragment) >= minFragmentLength {
			encodings = append(encodings, fragment)
		}
	}
	return encodings
}

// listBase64Fragments returns, for each alignment of secret inside encoded
// data such as "user:password", the characters that depend on secret alone.
func listBase64Fragments(secret string) (fragments []string) {
	for padding := range 3 {
		data := append(make([]byte, padding), secret...)
		encoded := base64.RawStdEncoding.EncodeToString(data)
		fragments = append(fragments, encoded[(8*padding+5)/6:8*len(data)/6])
	}
	return fragments
}
