package source

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/printer"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Pathspecs match the files that can hold a benchmark's function.
var Pathspecs = []string{"*_test.go", "*.py", "*.cc", "*.cpp", "*.cxx", "*.cu", "*.h", "*.hpp", "*.cuh"}

// function's scope is its Go package or Python class.
type function struct{ file, scope, text string }

// Index holds the functions of some files by name, each without its comments
// and blank space.
type Index map[string][]function

// NewIndex reads files, given as content by path.
func NewIndex(files map[string]string) Index {
	index := Index{}
	for file, text := range files {
		switch path.Ext(file) {
		case ".go":
			index.addGo(file, text)
		case ".py":
			index.addPython(file, text)
		default:
			index.addCPP(file, text)
		}
	}
	return index
}

var (
	goName     = regexp.MustCompile(`^(?:(\S+) )?(Benchmark[\pL\pN_]*)`)
	pytestName = regexp.MustCompile(`^(\S+\.py)::(?:(?:\w+::)*(\w+)::)?(\w+)`)
	cppName    = regexp.MustCompile(`^(?:\w+::)*(\w+)(?:<.*>)?(?:/(\w+))?`)
)

// GoFunction returns the function of a Go benchmark, or "" for another kind.
func GoFunction(benchmark string) string {
	if match := goName.FindStringSubmatch(benchmark); match != nil {
		return match[2]
	}
	return ""
}

// Text returns the source of a benchmark's function, or "" if it is not there.
func (index Index) Text(benchmark string) string {
	var texts []string
	find := func(name string, fits func(function) bool) {
		for _, f := range index[name] {
			if fits(f) {
				texts = append(texts, f.text)
			}
		}
	}
	if m := pytestName.FindStringSubmatch(benchmark); m != nil {
		find(m[3], func(f function) bool { return f.scope == m[2] && strings.HasSuffix("/"+f.file, "/"+m[1]) })
		return strings.Join(texts, "\n")
	}
	if m := goName.FindStringSubmatch(benchmark); m != nil {
		find(m[2], func(f function) bool { return path.Ext(f.file) == ".go" && mayBeIn(m[1], f) })
	}
	texts = append(texts, index.findNVBenchTexts(benchmark)...)
	if m := cppName.FindStringSubmatch(benchmark); m != nil && texts == nil {
		isCPP := func(f function) bool { return path.Ext(f.file) != ".go" && path.Ext(f.file) != ".py" }
		find(m[1], isCPP)
		find(m[1]+"/"+m[2], isCPP)
	}
	slices.Sort(texts)
	return strings.Join(texts, "\n")
}

var majorVersion = regexp.MustCompile(`/v\d+$`)

// mayBeIn reports whether a Go function may belong to an import path. At a
// repository's root no folder tells, so the package's name must.
func mayBeIn(importPath string, f function) bool {
	if folder := path.Dir(f.file); folder != "." {
		return importPath == "" || strings.HasSuffix("/"+importPath, "/"+folder)
	}
	return importPath == "" || f.scope == "main" || strings.Contains(path.Base(majorVersion.ReplaceAllString(importPath, "")), f.scope)
}

func (index Index) add(name, file, scope, text string) {
	index[name] = append(index[name], function{file, scope, strings.Join(strings.Fields(text), " ")})
}

func (index Index) addGo(file, text string) {
	parsed, err := parser.ParseFile(token.NewFileSet(), file, text, parser.SkipObjectResolution)
	if err != nil {
		return
	}
	pkg := strings.TrimSuffix(parsed.Name.Name, "_test")
	constants := findGoConstants(parsed)
	for _, declaration := range parsed.Decls {
		if f, ok := declaration.(*ast.FuncDecl); ok && f.Recv == nil {
			var body bytes.Buffer
			_ = printer.Fprint(&body, token.NewFileSet(), f)
			index.add(f.Name.Name, file, pkg, constants.appendUsed(body.String()))
		}
	}
}

var (
	pythonComment    = regexp.MustCompile(`(?m)(^|\s)#.*$`)
	pythonDefinition = regexp.MustCompile(`^(\s*)(?:async +)?(def|class) +(\w+)`)
)

func (index Index) addPython(file, text string) {
	lines := strings.Split(pythonComment.ReplaceAllString(text, "$1"), "\n")
	class, constants := "", findPythonConstants(lines)
	for i, line := range lines {
		m := pythonDefinition.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		if m[2] == "class" {
			class = m[3]
			continue
		}
		if m[1] == "" {
			class = ""
		}
		end := i + 1
		for end < len(lines) && insideBlock(lines[end], len(m[1])) {
			end++
		}
		index.add(m[3], file, class, constants.appendUsed(strings.Join(lines[findDecorators(lines, i, len(m[1])):end], "\n")))
	}
}

func insideBlock(line string, indent int) bool {
	code := strings.TrimLeft(line, " \t\r")
	return code == "" || code[0] == ')' || len(line)-len(code) > indent
}

var (
	cppComment    = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/`)
	cppDefinition = regexp.MustCompile(`(?:(\w+)|BENCHMARK\w*_F\s*\(\s*(\w+)\s*,\s*(\w+)[^()]*\))\s*\(\s*(?:::)?(?:benchmark::State|nvbench::state)\b[^{};]*\{`)
)

func (index Index) addCPP(file, text string) {
	text = cppComment.ReplaceAllString(text, " ")
	constants := findCPPConstants(text)
	for _, at := range cppDefinition.FindAllStringSubmatchIndex(text, -1) {
		end := at[1]
		for depth := 1; depth > 0 && end < len(text); end++ {
			switch text[end] {
			case '{':
				depth++
			case '}':
				depth--
			}
		}
		name := strings.TrimSuffix(string(cppDefinition.ExpandString(nil, "$1$2/$3", text, at)), "/")
		index.add(name, file, "", constants.appendUsed(text[at[0]:end]))
	}
	index.addNVBenchNames(file, text)
}
