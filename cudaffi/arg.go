package cudaffi

import (
	"encoding/binary"
	"fmt"
	"unsafe"
)

// Arg is one argument of a kernel. Make it with [Scalar], [Value],
// [Buffer.Arg] or [Foreign]; it can be used for any number of launches.
type Arg struct {
	// ref is a *T for a value, a **resource for a buffer and an *Array for a
	// foreign array. Escape analysis does not tell these apart, so whatever a
	// launch may retain lies one step behind ref. That keeps a variable passed
	// with Value on its caller's stack.
	ref  unsafe.Pointer
	bits uint64
	size uint32
	kind argKind
}

type argKind uint32

const (
	scalarArg argKind = iota
	valueArg
	bufferArg
	foreignArg
	nilArg
	goPointerArg
)

// Number is a type that [Scalar] takes; [DevicePtr] is one. Go's int and uint
// are 64 bits wide, so a C int needs an int32.
type Number interface {
	~bool | ~int8 | ~int16 | ~int32 | ~int64 | ~int | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uint |
		~uintptr | ~float32 | ~float64 | ~complex64
}

// Scalar passes a number or a raw device pointer.
func Scalar[T Number](v T) Arg {
	var bits uint64
	*(*T)(unsafe.Pointer(&bits)) = v
	return Arg{bits: bits, size: uint32(unsafe.Sizeof(v))}
}

// Value passes a copy of *v, taken at each launch: a struct laid out as the
// kernel's is, an array, or a [TensorMap]. A launch refuses a T that holds Go
// pointers; pass a buffer with [Buffer.Arg].
func Value[T any](v *T) Arg {
	if v == nil {
		return Arg{kind: nilArg}
	}
	if holdsPointers[T]() {
		return Arg{kind: goPointerArg}
	}
	return Arg{ref: unsafe.Pointer(v), size: uint32(min(unsafe.Sizeof(*v), 1<<31)), kind: valueArg}
}

// Arg passes the buffer's address, after a check that it is still open.
func (b *Buffer[T]) Arg() Arg {
	if b.missing() {
		return Arg{kind: nilArg}
	}
	return Arg{ref: unsafe.Pointer(&b.memory), bits: uint64(b.ptr), size: 8, kind: bufferArg}
}

func (a *Arg) memory() *resource { return *(**resource)(a.ref) }

// packScalars stores the bits of every argument, in order, so that each
// overwrites what the one before stored past its end. It reports whether that
// was all: whether the arguments are scalars of the right sizes.
//
// Inlined, its loop would spill registers and take three times as long.
//
//go:noinline
func (f *Function) packScalars(buffer []byte, args []Arg) bool {
	start, parameters := unsafe.Pointer(unsafe.SliceData(buffer[:f.room])), f.parameters[:len(args)]
	var rest uint32
	for i, p := range parameters {
		*(*uint64)(unsafe.Add(start, p.offset)) = args[i].bits
		rest |= args[i].size ^ uint32(p.size) | uint32(args[i].kind)
	}
	return rest == 0
}

// packRest follows packScalars if that was not all. s is the stream of the
// launch, or nil if it is only being prepared.
func (f *Function) packRest(buffer []byte, args []Arg, s *Stream) error {
	var followed uintptr
	for i, p := range f.parameters {
		a := &args[i]
		if a.size != uint32(p.size) {
			return f.sizeError(i, a)
		}
		switch a.kind {
		case bufferArg:
			if memory := a.memory(); !memory.isOpen() {
				return failure(f.describe(i), ErrClosed)
			} else if !memory.sharesContext(f.module) {
				return badArgument(f.describe(i), "the buffer is on another device than the kernel")
			}
		case valueArg:
			copy(buffer[p.offset:], unsafe.Slice((*byte)(a.ref), a.size))
		case foreignArg:
			ptr, err := importArray(*(*Array)(a.ref), s, &followed)
			if err != nil {
				return fmt.Errorf("cudaffi: %s: %w", f.describe(i), err)
			}
			binary.NativeEndian.PutUint64(buffer[p.offset:], uint64(ptr))
		}
	}
	return nil
}

func (f *Function) sizeError(i int, a *Arg) error {
	switch a.kind {
	case nilArg:
		return failure(f.describe(i), ErrClosed)
	case goPointerArg:
		return badArgument(f.describe(i), "the value holds Go pointers, which a kernel cannot follow; pass a buffer with its Arg or Ptr method")
	}
	return badArgument(f.describe(i), "it has %d bytes and the parameter %d", a.size, f.parameters[i].size)
}

func (f *Function) describe(argument int) string {
	return fmt.Sprintf("launch %s: argument %d", f.name, argument)
}

// addLaunch notes what a launch of f with args refers to.
func (d *dependencies) addLaunch(f *Function, args []Arg) {
	d.add(f.module)
	for i := range args {
		if args[i].kind == bufferArg {
			d.add(args[i].memory())
		}
	}
}
