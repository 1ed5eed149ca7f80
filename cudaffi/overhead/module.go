package overhead

// #include "twin.h"
import "C"

import "github.com/perfbot/perfbot/cudaffi"

func moduleOperations() []operation {
	return []operation{
		{name: "module load and unload", gpu: 25_000, null: 500, setup: moduleLoad},
		{name: "module get function", gpu: 1400, null: 200, setup: getFunction},
		{name: "function attribute", gpu: 100, null: 40, setup: functionAttribute},
	}
}

// moduleLoad loads a cubin, so that no compilation is timed.
func moduleLoad(r *rig) (loops, error) {
	image := []byte(emptyKernel(0, 0))
	if !r.isNull() {
		compiler, err := r.compiler()
		if err != nil {
			return loops{}, err
		}
		program, err := compiler.Compile(cudaffi.Source{Code: `extern "C" __global__ void empty() {}`, Target: r.ctx.ComputeCapability()})
		if err != nil {
			return loops{}, err
		}
		image = program.Cubin
	}
	t := r.newTwin()
	t.text = C.CString(string(image))
	return loops{twin: twinLoop(C.twin_module_load, t), run: repeat(func() error { return r.loadAndUnload(image) })}, nil
}

func (r *rig) loadAndUnload(image []byte) error {
	module, err := r.ctx.LoadModule(image)
	if err != nil {
		return err
	}
	return module.Close()
}

func getFunction(r *rig) (loops, error) {
	module, err := r.module(emptyKernel(0, 0))
	if err != nil {
		return loops{}, err
	}
	t := r.newTwin()
	t.module, t.text = C.CUmodule(module.Handle()), C.CString("empty")
	return loops{twin: twinLoop(C.twin_get_function, t), run: repeat(func() error {
		_, err := module.DeclareFunction("empty")
		return err
	})}, nil
}

func functionAttribute(r *rig) (loops, error) {
	f, err := r.kernel(emptyKernel(0, 0), "empty")
	if err != nil {
		return loops{}, err
	}
	t := r.newTwin()
	t.kernels[0].function, t.attributes[0] = C.CUfunction(f.Handle()), C.int(cudaffi.FunctionMaxThreads)
	return loops{twin: twinLoop(C.twin_function_attribute, t), run: func(calls int) (err error) {
		for ; calls > 0 && err == nil; calls-- {
			_, err = f.Attribute(cudaffi.FunctionMaxThreads)
		}
		return err
	}}, nil
}
