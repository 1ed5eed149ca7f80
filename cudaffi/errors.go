package cudaffi

// #include "binding.h"
import "C"

import (
	"errors"
	"fmt"
)

// Failures that the binding finds itself, before the driver is called.
var (
	// ErrNoDriver means that no NVIDIA driver is installed, as opposed to one
	// that is there and fails.
	ErrNoDriver = errors.New("no NVIDIA driver is installed")
	// ErrNoCompiler means that the NVRTC library was not found.
	ErrNoCompiler = errors.New("NVRTC is not installed")
	// ErrClosed means that an object, or one that it needs, is closed or nil.
	ErrClosed = errors.New("use of a closed or nil object")
	// ErrArgument means a wrong count, size, length or kind of argument.
	ErrArgument = errors.New("invalid argument")
)

// check is small enough to inline, so success costs one comparison.
func check(action string, status C.CUresult) error {
	if status == C.CUDA_SUCCESS {
		return nil
	}
	return statusError(action, status)
}

func statusError(action string, status C.CUresult) error {
	switch status {
	case C.CF_CLOSED:
		return failure(action, ErrClosed)
	case C.CF_OTHER_DRIVER:
		return badArgument(action, "the objects come from different drivers")
	case C.CF_NO_MEMORY:
		return failure(action, ErrOutOfMemory)
	}
	return failure(action, Status(status))
}

// checkDone turns the answer to a query into finished or not.
func checkDone(action string, status C.CUresult) (bool, error) {
	if Status(status) == ErrNotReady {
		return false, nil
	}
	return status == C.CUDA_SUCCESS, check(action, status)
}

func failure(action string, cause error) error {
	return fmt.Errorf("cudaffi: %s: %w", action, cause)
}

func badArgument(action, format string, args ...any) error {
	return fmt.Errorf("cudaffi: %s: %w: %s", action, ErrArgument, fmt.Sprintf(format, args...))
}
