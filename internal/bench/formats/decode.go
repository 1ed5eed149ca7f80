package formats

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

func (d *document) decode(into any, options ...json.Options) error {
	err := json.Unmarshal(d.text, into, options...)
	if fault, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return d.faultAt(int(fault.ByteOffset), fmt.Errorf("not valid JSON: %w", fault.Err))
	}
	if fault, ok := errors.AsType[*json.SemanticError](err); ok {
		cause := cmp.Or(fault.Err, errors.New("not the kind of value that the tool writes there"))
		return d.faultAt(int(fault.ByteOffset), fmt.Errorf("%.200s: %w", fault.JSONPointer, cause))
	}
	return err
}

// faultAt names the line of the input that holds an offset in the document.
func (d *document) faultAt(offset int, err error) error {
	newline := []byte("\n")
	line := 1 + bytes.Count(d.before, newline) + bytes.Count(d.text[:min(offset, len(d.text))], newline)
	return fmt.Errorf("line %d: %w", line, err)
}

// A label is a JSON string, or the text of any other value but null.
type label string

func (l *label) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	text, err := decoder.ReadValue()
	switch text.Kind() {
	case 'n':
		text = nil
	case '"':
		text, err = jsontext.AppendUnquote(make([]byte, 0, 64), text)
	}
	*l = label(text)
	return err
}

// eachMember reads an object without reflection, for the rows that a file has by
// the hundred thousand. decode is given a quoted name, and must read its value.
func eachMember(decoder *jsontext.Decoder, decode func(key jsontext.Value, decoder *jsontext.Decoder) error) error {
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '{' {
		return cmp.Or(err, errors.New("expected an object for each benchmark"))
	}
	for decoder.PeekKind() != '}' {
		key, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		if err := decode(key, decoder); err != nil {
			return err
		}
	}
	_, err := decoder.ReadToken()
	return err
}

// members are those of a JSON object in their order, or the nameless elements
// of an array.
type members[T any] []member[T]

type member[T any] struct {
	name  string
	value T
}

func (m *members[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	open, err := decoder.ReadToken()
	kind := open.Kind()
	if err != nil || kind == 'n' {
		return err
	}
	if kind != '{' && kind != '[' {
		return errors.New("expected an object")
	}
	for decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
		var next member[T]
		if kind == '{' {
			name, err := decoder.ReadToken()
			if err != nil {
				return err
			}
			next.name = name.String()
		}
		*m = append(*m, next)
		if err := json.UnmarshalDecode(decoder, &(*m)[len(*m)-1].value); err != nil {
			return err
		}
	}
	_, err = decoder.ReadToken()
	return err
}

var commitID = regexp.MustCompile(`^[0-9a-f]{7,64}$`)

// parseCommit is empty for a placeholder such as "unversioned".
func parseCommit(id string) string {
	return commitID.FindString(strings.ToLower(strings.TrimSpace(id)))
}

// date is parseDate, and notes a date that it cannot read.
func (d *document) date(text string) time.Time {
	t := parseDate(text)
	if t.IsZero() {
		d.unreadDate = cmp.Or(d.unreadDate, strings.TrimSpace(text))
	}
	return t
}

// parseDate reads ISO 8601, with no zone as UTC. It is zero for anything else,
// such as the local and ambiguous dates of early Google Benchmark.
func parseDate(date string) time.Time {
	date = strings.Replace(strings.TrimSpace(date), "T", " ", 1)
	for _, layout := range []string{time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		for _, zone := range []string{"Z07:00", "Z0700", "Z07", " Z0700", ""} {
			if t, err := time.Parse(layout+zone, date); err == nil {
				return t.UTC()
			}
		}
	}
	return time.Time{}
}

// unixMilli is zero for a date that is absent. One before 1974 must be in seconds.
func unixMilli(date number) time.Time {
	const year1974, year9999 = 1.26e11, 2.5e14
	if date.value < year1974 {
		date.value *= 1000
	}
	if !(date.value > 0 && date.value < year9999) {
		return time.Time{}
	}
	return time.UnixMilli(int64(date.value)).UTC()
}
