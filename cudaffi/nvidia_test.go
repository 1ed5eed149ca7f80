package cudaffi_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/perfbot/perfbot/cudaffi"
)

// withToolkits runs a test for each conda prefix in $PERFBOT_CUDA_HEADERS.
func withToolkits(t *testing.T, test func(t *testing.T, toolkit string)) {
	prefixes := filepath.SplitList(os.Getenv("PERFBOT_CUDA_HEADERS"))
	if len(prefixes) == 0 {
		t.Skip("needs NVIDIA's files: list conda prefixes in $PERFBOT_CUDA_HEADERS, as docs/cudaffi.md says")
	}
	for _, prefix := range prefixes {
		found := must(filepath.Glob(filepath.Join(prefix, "targets/*/include/cuda.h")))
		if len(found) != 1 {
			t.Fatalf("%s has no targets/*/include/cuda.h", prefix)
		}
		t.Run(filepath.Base(prefix), func(t *testing.T) { test(t, filepath.Dir(filepath.Dir(found[0]))) })
	}
}

// findAll returns the submatches in the files, and fails if there are fewer than least.
func findAll(t *testing.T, pattern string, least int, files ...string) (all [][]string) {
	t.Helper()
	for _, file := range files {
		all = append(all, regexp.MustCompile(pattern).FindAllStringSubmatch(string(must(os.ReadFile(file))), -1)...)
	}
	if len(all) < least {
		t.Fatalf("%s matches %d times in %v, fewer than %d", pattern, len(all), files, least)
	}
	return all
}

// runC compiles a program against NVIDIA's headers, runs it and returns its output.
func runC(t *testing.T, toolkit, source string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "check")
	gcc := exec.Command("gcc", "-std=gnu11", "-w", "-I.", "-I"+toolkit+"/include", "-o", program, "-xc", "-")
	gcc.Stdin = strings.NewReader("#include <stdio.h>\n" + source)
	if output, err := gcc.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return string(must(exec.Command(program).Output()))
}

const nvidiaHeaders = "#include <cuda.h>\n#include <nvrtc.h>\n"

// Under __CUDA_API_VERSION_INTERNAL, cuda.h declares each export by its own
// name, old ones included, instead of renaming it to the newest.
func TestSignaturesMatchHeaders(t *testing.T) {
	withToolkits(t, func(t *testing.T, toolkit string) {
		runC(t, toolkit, "#define __CUDA_API_VERSION_INTERNAL\n"+nvidiaHeaders+`#include "functions.h"
			#define SAME(result, symbol, parameters) \
			  _Static_assert(__builtin_types_compatible_p(typeof(&symbol), result(*) parameters), #symbol);
			#define DRIVER(symbol, parameters) SAME(CUresult, symbol, parameters)
			#define NVRTC(symbol, parameters) SAME(nvrtcResult, symbol, parameters)
			CF_REQUIRED_FUNCTIONS(DRIVER) CF_OPTIONAL_FUNCTIONS(DRIVER) CF_NVRTC_FUNCTIONS(NVRTC)
			int main(void) {}`)
	})
}

func TestTypesAndConstantsMatchHeaders(t *testing.T) {
	withToolkits(t, func(t *testing.T, toolkit string) {
		main := "int main(void) {\n"
		for _, m := range findAll(t, `\b((?:CU[a-z]|nvrtc[A-Z])\w+)[,;]`, 20, "abi.h") {
			main += fmt.Sprintf(`printf("%s %%zu\n", sizeof(%[1]s));`, m[1])
		}
		for _, m := range findAll(t, `(?m)^\s*(CU\w+) = `, 15, "abi.h") {
			main += fmt.Sprintf(`printf("%s %%d\n", (int)%[1]s);`, m[1])
		}
		main += `printf("aligned enough: %d\n", 128 % _Alignof(CUtensorMap) == 0); }`
		ours, theirs := runC(t, toolkit, `#include "abi.h"`+"\n_Static_assert(_Alignof(CUtensorMap) == 128, \"\");"+main), runC(t, toolkit, nvidiaHeaders+main)
		if ours != theirs {
			t.Errorf("abi.h:\n%s\nNVIDIA:\n%s", ours, theirs)
		}

		assertions := nvidiaHeaders
		for _, m := range findAll(t, `(?m)^\t(\w+) +\w+ += (\d+) *(?:// (\w+))?`, 100, "enums.go", "status.go", "nvrtc.go") {
			assertions += fmt.Sprintf("_Static_assert(%s == %s, %q);\n", m[3], m[2], m[1])
		}
		runC(t, toolkit, assertions+"int main(void) {}")

		for _, m := range findAll(t, `(?m)^\s*(CUDA_ERROR_\w+)\s*= (\d+)`, 80, toolkit+"/include/cuda.h") {
			var status cudaffi.Status
			must(fmt.Sscan(m[2], (*int32)(&status)))
			if !strings.HasPrefix(status.Error(), m[1]+" (") {
				t.Errorf("%s is called %v", m[1], status)
			}
		}
	})
}

func TestSymbolsAreInNVIDIAsStub(t *testing.T) {
	withToolkits(t, func(t *testing.T, toolkit string) {
		stub := toolkit + "/lib/stubs/libcuda.so"
		// The stub's cuInit is reached only once every required symbol has been found.
		if _, err := cudaffi.OpenLibrary(stub); !errors.Is(err, cudaffi.ErrStubLibrary) {
			t.Errorf("got %v, want the stub's own error", err)
		}
		library := must(os.ReadFile(stub))
		for _, m := range findAll(t, `X\((cu\w+),`, 50, "functions.h") {
			if !bytes.Contains(library, []byte("\x00"+m[1]+"\x00")) {
				t.Errorf("%s is not exported", m[1])
			}
		}
	})
}

func TestCompiler(t *testing.T) {
	withToolkits(t, func(t *testing.T, toolkit string) {
		libraries := must(filepath.Glob(toolkit + "/lib/libnvrtc.so.??"))
		if len(libraries) == 0 {
			t.Skip("this prefix lacks the package cuda-nvrtc")
		}
		r, compiler := onFake(t), must(cudaffi.OpenCompilerLibrary(libraries[0]))
		source := cudaffi.Source{
			Code:    "\ufeff#include \"a.h\"\r\n#include \"b.h\"\r\nextern \"C\" __global__ void k(int *x) { int unused; *x = A + B + C; }",
			Headers: map[string]string{"a.h": "#define A 1000", "b.h": "#define B 200"},
			Options: []string{"-DC=34"}, Target: cudaffi.Version{Major: 9},
		}
		program := must(compiler.Compile(source))
		r.equal(bytes.Contains(program.PTX, []byte("1234")) && strings.Contains(program.Log, "unused"), true)
		r.ok(errorOf(must(r.ctx.LoadModule(program.PTX)).DeclareFunction("k", 8)), errorOf(r.ctx.LoadModule(program.Cubin)))
		for size := 4; size < len(program.Cubin); size++ {
			r.fails(cudaffi.ErrArgument, errorOf(r.ctx.LoadModule(program.Cubin[:size])))
		}

		source.Target = cudaffi.Version{}
		r.equal(len(must(compiler.Compile(source)).Cubin), 0)
		_, err := compiler.Compile(cudaffi.Source{Code: "\nint x = missing;", Name: "mine.cu"})
		r.fails(cudaffi.ErrCompilation, err)
		r.equal(strings.Contains(err.Error(), "mine.cu(2)"), true)
		r.fails(cudaffi.ErrCompilerOption, errorOf(compiler.Compile(cudaffi.Source{Options: []string{"--nonsense"}})))
		r.fails(cudaffi.ErrArgument, errorOf(compiler.Compile(cudaffi.Source{Code: "i\x00n\x00t\x00"})))
	})
}
