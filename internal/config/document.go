package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

const maxProblemsShown = 10

// document is a TOML file that is being read, with the problems found so far.
type document struct {
	name, dir, text string
	tables          []*table
	problems        []problem
}

type problem struct {
	offset       int
	key, message string
}

// place says where a key stands in the file, which decoding does not keep.
type place struct {
	offset int
	keys   map[string]*place
	items  []*place
}

// parseDocument returns the top-level table of text. Messages call the file
// name, and relative paths start at dir.
func parseDocument(name, dir, text string) (*table, error) {
	// A carriage return left in a multi-line command would reach the shell.
	text = strings.ReplaceAll(text, "\r\n", "\n")
	values := map[string]any{}
	if err := toml.Unmarshal([]byte(text), &values); err != nil {
		return nil, syntaxError(name, text, err)
	}
	doc := &document{name: name, dir: dir, text: text}
	return doc.newTable("", values, locate(text)), nil
}

// syntaxError names the line and its key, but not the value, which may be secret.
func syntaxError(name, text string, err error) error {
	message := strings.TrimPrefix(err.Error(), "toml: ")
	decodeErr, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: not valid TOML: %s", name, message)
	}
	line, _ := decodeErr.Position()
	where := fmt.Sprintf("%s:%d", name, line)
	if key, _, found := strings.Cut(strings.Split(text, "\n")[line-1], "="); found && bareKey.MatchString(key) {
		where += ": " + strings.TrimSpace(key)
		message += `; text and amounts with a unit go in straight quotes, as in "30m"`
	}
	return fmt.Errorf("%s: not valid TOML: %s", where, message)
}

// locate finds every key of a valid document.
func locate(text string) *place {
	var parser unstable.Parser
	parser.Reset([]byte(text))
	root := &place{}
	current := root
	for parser.NextExpression() {
		switch node := parser.Expression(); node.Kind {
		case unstable.Table:
			current = root.descend(node)
		case unstable.ArrayTable:
			array, key := root.descend(node), node.Key()
			key.Next()
			current = &place{offset: int(key.Node().Raw.Offset)}
			array.items = append(array.items, current)
		case unstable.KeyValue:
			current.descend(node).addValue(node.Value())
		}
	}
	return root
}

// descend follows a node's dotted key, through the latest item of each array.
func (p *place) descend(node *unstable.Node) *place {
	for parts := node.Key(); parts.Next(); {
		if len(p.items) > 0 {
			p = p.items[len(p.items)-1]
		}
		if p.keys == nil {
			p.keys = map[string]*place{}
		}
		key := string(parts.Node().Data)
		if p.keys[key] == nil {
			p.keys[key] = &place{offset: int(parts.Node().Raw.Offset)}
		}
		p = p.keys[key]
	}
	return p
}

func (p *place) addValue(value *unstable.Node) {
	for children := value.Children(); children.Next(); {
		child := children.Node()
		if value.Kind == unstable.InlineTable {
			p.descend(child).addValue(child.Value())
			continue
		}
		item := &place{offset: max(p.offset, int(child.Raw.Offset))}
		item.addValue(child)
		p.items = append(p.items, item)
	}
}

// finish reports every problem in the order of the file, unknown keys included.
func (d *document) finish() error {
	for _, t := range d.tables {
		t.refuseUnknownKeys()
	}
	slices.SortStableFunc(d.problems, func(a, b problem) int { return cmp.Compare(a.offset, b.offset) })
	var errs []error
	for _, p := range d.problems[:min(len(d.problems), maxProblemsShown)] {
		line := 1 + strings.Count(d.text[:p.offset], "\n")
		errs = append(errs, fmt.Errorf("%s:%d: %s: %s", d.name, line, p.key, p.message))
	}
	if more := len(d.problems) - len(errs); more > 0 {
		errs = append(errs, fmt.Errorf("%s: and %d more", d.name, more))
	}
	return errors.Join(errs...)
}
