package source

import (
	"bytes"
	"go/ast"
	"go/printer"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	identifier       = regexp.MustCompile(`[\pL_][\pL\pN_]*`)
	pythonAssignment = regexp.MustCompile(`^(\w+)\s*(?::[^=]+)?=[^=]`)
	pythonTestFile   = regexp.MustCompile(`(^|/)(test_[^/]*|[^/]*_test|conftest|bench[^/]*|bench[^/]*/.*)\.py$`)
	cppConstant      = regexp.MustCompile(`(?m)^(?:#\s*define\s+(\w+).*|(?:static\s+|inline\s+)*const(?:expr)?\b[^=;(]*?(\w+)\s*=[^;]*;)`)
)

// IsBenchmarkFile reports whether a file holds benchmarks or their helpers, and not
// the code that they measure.
func IsBenchmarkFile(file, text string) bool {
	switch path.Ext(file) {
	case ".go":
		return strings.HasSuffix(file, "_test.go")
	case ".py":
		return pythonTestFile.MatchString(file)
	}
	return cppDefinition.MatchString(text)
}

// constants holds the definitions of one file's top-level constants and variables, by name.
type constants map[string]string

// appendUsed returns text with the definitions that it uses, directly or not.
func (c constants) appendUsed(text string) string {
	var used []string
	for pending := []string{text}; len(pending) > 0 && len(c) > 0; pending = pending[1:] {
		for _, name := range identifier.FindAllString(pending[0], -1) {
			if c[name] != "" && !slices.Contains(used, name) {
				used, pending, text = append(used, name), append(pending, c[name]), text+"\n"+c[name]
			}
		}
	}
	return text
}

func findGoConstants(file *ast.File) constants {
	found := constants{}
	for _, declaration := range file.Decls {
		group, ok := declaration.(*ast.GenDecl)
		for index := 0; ok && index < len(group.Specs); index++ {
			if spec, isValue := group.Specs[index].(*ast.ValueSpec); isValue {
				var text bytes.Buffer
				_ = printer.Fprint(&text, token.NewFileSet(), spec)
				for _, name := range spec.Names {
					found[name.Name] = text.String()
				}
			}
		}
	}
	delete(found, "_")
	return found
}

func findPythonConstants(lines []string) constants {
	found := constants{}
	for start, line := range lines {
		if match := pythonAssignment.FindStringSubmatch(line); match != nil {
			end := start + 1
			for end < len(lines) && (insideBlock(lines[end], 0) || strings.ContainsAny(lines[end][:1], "]}")) {
				end++
			}
			found[match[1]] = strings.Join(lines[start:end], "\n")
		}
	}
	return found
}

func findCPPConstants(text string) constants {
	found := constants{}
	for _, match := range cppConstant.FindAllStringSubmatch(text, -1) {
		found[match[1]+match[2]] = match[0]
	}
	return found
}

// findDecorators returns the index of the first line of the decorators above the
// definition at index, whose indentation is indent.
func findDecorators(lines []string, index, indent int) int {
	start := index
	for above := index - 1; above >= 0; above-- {
		code := strings.TrimLeft(lines[above], " \t\r")
		if strings.HasPrefix(code, "@") && len(lines[above])-len(code) == indent {
			start = above
		} else if !insideBlock(lines[above], indent) {
			break
		}
	}
	return start
}
