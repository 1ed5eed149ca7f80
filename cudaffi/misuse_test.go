package cudaffi_test

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/perfbot/perfbot/cudaffi"
)

// sound makes a working value of each type that a call takes, on the null driver.
func sound(t *testing.T) map[reflect.Type]reflect.Value {
	r := newRig(t, cudaffi.NullDriver(), 0)
	module := must(r.ctx.LoadModule([]byte(ptxHeader)))
	values := map[reflect.Type]reflect.Value{}
	for _, v := range []any{
		r.driver, r.ctx, r.ctx.Device(), r.stream, module, must(module.DeclareFunction("k")), must(r.ctx.NewEvent()),
		must(cudaffi.Alloc[byte](r.ctx, 1)), must(cudaffi.AllocHost[byte](r.ctx, 1)), new(cudaffi.Batch),
		must(r.stream.Capture(func() error { return nil })), new(cudaffi.TensorMap), matrix(0),
		&cudaffi.Im2col{Tensor: images(0), LowerCorner: []int32{0, 0}, UpperCorner: []int32{0, 0}}, &cudaffi.Im2colWide{Tensor: images(0)},
		one, 1, "k", []byte{1}, func() {}, func() error { return nil },
	} {
		values[reflect.TypeOf(v)] = reflect.ValueOf(v)
	}
	return values
}

// calls lists the functions, and the methods with their receiver as first argument.
func calls() map[string]reflect.Value {
	all := map[string]reflect.Value{}
	for name, f := range map[string]any{
		"Alloc": cudaffi.Alloc[byte], "AllocAsync": cudaffi.AllocAsync[byte], "AllocHost": cudaffi.AllocHost[byte],
		"Global": cudaffi.Global[byte], "Scalar": cudaffi.Scalar[int], "Value": cudaffi.Value[int], "Foreign": cudaffi.Foreign,
		"OpenLibrary": cudaffi.OpenLibrary, "OpenCompilerLibrary": cudaffi.OpenCompilerLibrary, "NullDriver": cudaffi.NullDriver,
	} {
		all[name] = reflect.ValueOf(f)
	}
	for _, receiver := range []any{
		new(cudaffi.Driver), new(cudaffi.Context), new(cudaffi.Stream), new(cudaffi.Event), new(cudaffi.Module), new(cudaffi.Function),
		new(cudaffi.Buffer[byte]), new(cudaffi.HostBuffer[byte]), new(cudaffi.Batch), new(cudaffi.Graph), new(cudaffi.Compiler),
		cudaffi.Device{}, cudaffi.Version{}, cudaffi.Status(0), cudaffi.CompilerStatus(0),
	} {
		t := reflect.TypeOf(receiver)
		name, _, _ := strings.Cut(reflect.Indirect(reflect.ValueOf(receiver)).Type().Name(), "[")
		for method := range t.Methods() {
			all[name+"."+method.Name] = method.Func
		}
	}
	return all
}

// Each argument is in turn sound, nil and a pointer to a zero value, in every combination.
func TestNilAndZeroValuesAreErrors(t *testing.T) {
	for name, f := range calls() {
		t.Run(name, func(t *testing.T) {
			count, combinations := f.Type().NumIn(), 1
			if f.Type().IsVariadic() {
				count--
			}
			for range count {
				combinations *= 3
			}
			for combination := range combinations {
				args, lacking := arguments(sound(t), f.Type(), count, combination)
				results := f.Call(args)
				if last := len(results) - 1; lacking && last >= 0 && results[last].Type() == reflect.TypeFor[error]() {
					if err, _ := results[last].Interface().(error); !errors.Is(err, cudaffi.ErrClosed) && !errors.Is(err, cudaffi.ErrArgument) {
						t.Errorf("with %v: got %v", args, err)
					}
				}
			}
		})
	}
}

// arguments reads combination in base 3, and reports whether an object is lacking.
func arguments(values map[reflect.Type]reflect.Value, f reflect.Type, count, combination int) (args []reflect.Value, lacking bool) {
	usableWhenZero := []reflect.Type{reflect.TypeFor[*cudaffi.Batch](), reflect.TypeFor[*cudaffi.TensorMap]()}
	for i := range count {
		t, choice := f.In(i), combination%3
		combination /= 3
		switch {
		case choice == 0 && values[t].IsValid():
			args = append(args, values[t])
		case choice == 1 && t.Kind() == reflect.Pointer:
			args, lacking = append(args, reflect.New(t.Elem())), lacking || !slices.Contains(usableWhenZero, t)
		default:
			isObject := t.Kind() == reflect.Pointer || t.Kind() == reflect.Func || t == reflect.TypeFor[cudaffi.Device]()
			args, lacking = append(args, reflect.Zero(t)), lacking || isObject
		}
	}
	return args, lacking
}

func TestTheSweepLeavesNoCallOut(t *testing.T) {
	swept := calls()
	for _, path := range must(filepath.Glob("*.go")) {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		for _, declaration := range must(parser.ParseFile(token.NewFileSet(), path, nil, 0)).Decls {
			f, ok := declaration.(*ast.FuncDecl)
			if !ok || !f.Name.IsExported() || f.Name.Name == "Open" { // which takes nothing, and would start the GPU
				continue
			}
			name := f.Name.Name
			if f.Recv != nil {
				for node := range ast.Preorder(f.Recv.List[0].Type) {
					if receiver, ok := node.(*ast.Ident); ok {
						name = fmt.Sprint(receiver, ".", name)
						break
					}
				}
			}
			if !swept[name].IsValid() {
				t.Errorf("add %s to calls", name)
			}
		}
	}
}

func TestGoPointersNeverReachAKernel(t *testing.T) {
	r := newRig(t, cudaffi.NullDriver(), 0)
	module, buffer := must(r.ctx.LoadModule([]byte(ptxHeader))), must(cudaffi.Alloc[int](r.ctx, 1))
	narrow, wide := must(module.DeclareFunction("k", 8)), must(module.DeclareFunction("k", 16))
	type nested struct {
		N int
		P [1]struct{ P *int }
	}
	r.fails(cudaffi.ErrArgument, r.stream.Launch(narrow, one, cudaffi.Value(&buffer)), new(cudaffi.Batch).Add(narrow, one, cudaffi.Value(&buffer)),
		r.stream.Launch(narrow, one, cudaffi.Value(new(map[int]int))), r.stream.Launch(narrow, one, cudaffi.Value(new(func()))),
		r.stream.Launch(wide, one, cudaffi.Value(new(nested))), r.stream.Launch(wide, one, cudaffi.Value(new(string))),
		r.stream.Launch(wide, one, cudaffi.Value(new(any))))
	r.fails(cudaffi.ErrClosed, r.stream.Launch(narrow, one, cudaffi.Foreign((*array)(nil))))
	r.ok(r.stream.Launch(narrow, one, cudaffi.Value(new(uintptr))), r.stream.Launch(wide, one, cudaffi.Value(new([2]struct{ P cudaffi.DevicePtr }))))
}

func TestNullDriverHasOneDeviceAndReadsNoModule(t *testing.T) {
	r := newRig(t, cudaffi.NullDriver(), 0)
	r.fails(cudaffi.ErrInvalidDevice, errorOf(r.driver.Device(1)), errorOf(r.driver.Device(-1)))
	r.fails(cudaffi.ErrNotSupported, errorOf(must(r.ctx.LoadModule([]byte(ptxHeader))).Function("k")))
}
