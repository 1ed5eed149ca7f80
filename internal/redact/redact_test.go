package redact_test

import (
	"encoding/base64"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfbot/perfbot/internal/redact"
)

func TestRedactReplacesEncodings(t *testing.T) {
	set := redact.New("", "abc", " it's \"a\"/p@ss\n", "first-line-of-key\r\nsecond-line-of-key", "12345678", "5678wxyz")
	for text, expected := range map[string]string{
		"abc":                          "abc",
		`<it's "a"/p@ss>`:              "<[redacted]>",
		"?p=it%27s+%22a%22%2Fp%40ss":   "?p=[redacted]",
		`{"p":"it's \"a\"/p@ss"}`:      `{"p":"[redacted]"}`,
		`+ login 'it'\''s "a"/p@ss'`:   "+ login '[redacted]'",
		"error at second-line-of-key.": "error at [redacted].",
		"12345678wxyz 12345678":        "[redacted] [redacted]",
	} {
		if actual := set.Redact(text); actual != expected {
			t.Errorf("Redact(%q) = %q, expected %q", text, actual, expected)
		}
	}
}

func TestRedactReplacesBase64AtAnyAlignment(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[!-~]{9,40}`).Draw(t, "secret")
		text := rapid.String().Draw(t, "prefix") + secret + rapid.String().Draw(t, "suffix")
		if actual := redact.New(secret).Redact(base64.StdEncoding.EncodeToString([]byte(text))); !strings.Contains(actual, redact.Marker) {
			t.Fatalf("%q is not redacted", actual)
		}
	})
}

// A two-letter alphabet makes overlapping and partial matches frequent.
func TestWriterMatchesRedactForAnySplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secrets := rapid.SliceOfN(rapid.StringMatching(`[xy]{4,7}`), 0, 3).Draw(t, "secrets")
		chunks := rapid.SliceOf(rapid.StringMatching(`[xy]{0,9}`)).Draw(t, "chunks")
		set := redact.New(secrets...)
		var output strings.Builder
		writer := set.NewWriter(&output)
		for _, chunk := range chunks {
			if count, err := io.WriteString(writer, chunk); count != len(chunk) || err != nil {
				t.Fatalf("Write(%q) = %d, %v", chunk, count, err)
			}
		}
		if err, expected := writer.Close(), set.Redact(strings.Join(chunks, "")); err != nil || output.String() != expected {
			t.Fatalf("wrote %q, %v; expected %q", output.String(), err, expected)
		}
		for _, secret := range secrets {
			if strings.Contains(output.String(), secret) {
				t.Fatalf("%q contains %q", output.String(), secret)
			}
		}
	})
}

func TestWriterBuffersOnlyPartialMatch(t *testing.T) {
	var output strings.Builder
	if _, err := io.WriteString(redact.New("hunter2").NewWriter(&output), "line\nhunt"); err != nil || output.String() != "line\n" {
		t.Errorf("wrote %q, %v", output.String(), err)
	}
}

func TestFieldsRedactsNestedStrings(t *testing.T) {
	type state string
	type leaf struct{ Text string }
	type tree struct {
		leaf
		State    state
		Children []*leaf
		ByName   map[string]leaf
	}
	build := func(text string) tree {
		return tree{leaf{text}, "hunter2", []*leaf{nil, {text}}, map[string]leaf{text: {text}, "other": {}}}
	}
	actual := build("a hunter2")
	if redact.Fields(redact.New("hunter2"), &actual); !reflect.DeepEqual(actual, build("a [redacted]")) {
		t.Errorf("result is %+v", actual)
	}
}

func TestFieldsKeepsSingleWordSecretInName(t *testing.T) {
	const text = "Query/postgres/hunter2"
	result := struct{ Name, Reason string }{text, text}
	redact.Fields(redact.New("postgres", "hunter2"), &result)
	if result.Name != "Query/postgres/[redacted]" || result.Reason != "Query/[redacted]/[redacted]" {
		t.Errorf("result is %+v", result)
	}
}

func TestAddFilesDecodesByteOrderMark(t *testing.T) {
	directory := t.TempDir()
	path := filepath.Join(directory, "token")
	if err := os.WriteFile(path, []byte("\xff\xfep\x00a\x00s\x00s\x00\r\x00\n\x00"), 0o600); err != nil {
		t.Fatal(err)
	}
	set := redact.New()
	if set.AddFiles(directory, path+".missing", path); set.Redact("a pass") != "a [redacted]" {
		t.Errorf("result is %q", set.Redact("a pass"))
	}
}

func TestIsSecretValue(t *testing.T) {
	for entry, expected := range map[string]bool{
		"DATA_API_TOKEN=abcd":                                 true,
		"DB_PASSWORD=hunter2":                                 true,
		"SIGNING_KEY=correct horse":                           true,
		"LICENSE=q7Lm2ZpV4tR8wY1cN6xB":                        true,
		"LICENSE=/7Lm2ZpV4tR8wY1cN6xB":                        true,
		"LICENSE=0123456789abcdef0123456789abcdef":            true,
		"FLAGS=--header ghp_0123456789abcdefghij":             true,
		"PIP_INDEX_URL=https://me:pw@pypi.example.org/simple": true,
		"REMOTE=ssh://git@example.org/a.git":                  false,
		"DEP_COMMIT=0123456789abcdef0123456789abcdef01234567": false,
		"MAX_TOKENS=4096":                                     false,
		"SORT_KEY=name":                                       false,
		"USE_TOKEN=true":                                      false,
		"TOKEN_FILE=/etc/perfbot/token":                       false,
		"AUTH_KEY_DIR=$PERFBOT_CHECKOUT/keys":                 false,
		"FILTER=BenchmarkFloat64MatrixMultiply":               false,
		"PYTHONPATH=/opt/Python3/lib/SitePackages":            false,
	} {
		if name, value, _ := strings.Cut(entry, "="); redact.IsSecretValue(name, value) != expected {
			t.Errorf("IsSecretValue(%q, %q) is not %t", name, value, expected)
		}
	}
}
