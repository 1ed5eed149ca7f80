package config

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

var bareKey = regexp.MustCompile(`^\s*[\w.-]+\s*$`)

// table hands out the values of one TOML table. A bad value becomes a problem
// of the document and reads as its default, so one pass finds every mistake.
// The keys that were asked for are the known ones.
type table struct {
	doc    *document
	prefix string
	values map[string]any
	place  *place
	known  map[string]bool
	failed map[string]bool
}

func (d *document) newTable(prefix string, values map[string]any, at *place) *table {
	t := &table{d, prefix, values, at, map[string]bool{}, map[string]bool{}}
	d.tables = append(d.tables, t)
	return t
}

func (t *table) has(key string) bool {
	t.known[key] = true
	return t.values[key] != nil
}

// fail records a key's first problem, at the table's header if the key is absent.
func (t *table) fail(key, format string, args ...any) {
	if t.failed[key] {
		return
	}
	t.failed[key] = true
	at := t.place
	if own := at.keys[key]; own != nil {
		at = own
	}
	t.doc.problems = append(t.doc.problems, problem{at.offset, t.prefix + key, fmt.Sprintf(format, args...)})
}

// require refuses a key that is absent or blank.
func (t *table) require(key, meaning string) {
	if text, isText := t.values[key].(string); !t.has(key) || isText && strings.TrimSpace(text) == "" {
		t.fail(key, "missing; give %s", meaning)
	}
}

func typed[T any](t *table, key string, fallback T, want string) T {
	if !t.has(key) {
		return fallback
	}
	value, ok := t.values[key].(T)
	if !ok {
		t.fail(key, "must be %s", want)
		return fallback
	}
	return value
}

func (t *table) text(key, fallback string) string {
	text := typed(t, key, fallback, "text in quotes")
	if strings.ContainsRune(text, 0) {
		t.fail(key, "holds a NUL character")
	}
	return text
}

func (t *table) flag(key string, fallback bool) bool {
	return typed(t, key, fallback, "true or false, without quotes")
}

func (t *table) number(key string, fallback, least, most int64) int64 {
	n := typed(t, key, fallback, "a whole number, without quotes")
	if t.has(key) && (n < least || n > most) {
		t.fail(key, "must be from %d to %d", least, most)
	}
	return n
}

func (t *table) path(key, fallback string) string {
	return parsed(t, key, fallback, func(text string) (string, error) { return absolutePath(text, t.doc.dir) })
}

// parsed reads text and converts it.
func parsed[T any](t *table, key string, fallback T, parse func(string) (T, error)) T {
	if !t.has(key) {
		return fallback
	}
	value, err := parse(strings.TrimSpace(t.text(key, "")))
	if err != nil {
		t.fail(key, "%v", err)
		return fallback
	}
	return value
}

// quantity is parsed for an amount with a unit. A bare number goes to parse
// too, whose message can say what unit to add.
func quantity[T any](t *table, key string, fallback T, parse func(string) (T, error)) T {
	switch value := t.values[key].(type) {
	case int64, float64:
		t.values[key] = fmt.Sprint(value)
	}
	return parsed(t, key, fallback, parse)
}

// list reads a list of texts, or a single one, and converts each.
func list[T any](t *table, key string, parse func(string) (T, error)) []T {
	const want = `a list of texts, such as ["a", "b"]`
	if single, ok := t.values[key].(string); ok {
		t.values[key] = []any{single}
	}
	var values []T
	for _, item := range typed[[]any](t, key, nil, want) {
		text, ok := item.(string)
		if !ok || strings.TrimSpace(text) == "" {
			t.fail(key, "must be %s, none of them empty", want)
			continue
		}
		value, err := parse(text)
		if err != nil {
			t.fail(key, "%v", err)
		}
		values = append(values, value)
	}
	return values
}

// table returns nil if the key is absent.
func (t *table) table(key string) *table {
	values := typed[map[string]any](t, key, nil, "one table, headed ["+t.prefix+key+"]")
	if values == nil {
		return nil
	}
	return t.doc.newTable(t.prefix+key+".", values, t.place.keys[key])
}

func (t *table) tables(key string) []*table {
	want := "headed [[" + t.prefix + key + "]], with double brackets"
	var tables []*table
	for i, item := range typed[[]any](t, key, nil, want) {
		values, ok := item.(map[string]any)
		if !ok {
			t.fail(key, "must be %s", want)
			continue
		}
		tables = append(tables, t.doc.newTable(t.prefix+key+".", values, t.place.keys[key].items[i]))
	}
	return tables
}

func (t *table) refuseUnknownKeys() {
	for _, key := range slices.Sorted(maps.Keys(t.values)) {
		if !t.known[key] {
			t.fail(key, "unknown key; %s", t.advice(key))
		}
	}
}

// advice says what an unknown key was probably meant to be.
func (t *table) advice(key string) string {
	const seeDocs = "docs/configuration.md lists the keys"
	if len(t.doc.problems) > 10*maxProblemsShown {
		return seeDocs
	}
	if t.known[key+"_file"] {
		return fmt.Sprintf("secrets stay out of the config: save it in a file and name that in %s_file", key)
	}
	// A top-level key that is written below a header lands in that table.
	if t.prefix != "" && t.doc.tables[0].known[key] {
		return "it belongs at the top of the file, above the first [header]"
	}
	nearest, least := "", min(len(key)/3, 3)+2
	for _, known := range slices.Sorted(maps.Keys(t.known)) {
		if distance := levenshtein.ComputeDistance(strings.ToLower(key), known); distance < least {
			nearest, least = known, distance
		}
	}
	if nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return seeDocs
}
