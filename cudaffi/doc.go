// Package cudaffi is a binding of the CUDA driver that adds little more than
// one cgo call to each operation.
//
// It builds with Go and gcc alone, and loads the driver (CUDA 12.0 or later)
// at run time. Start with [Open], [Driver.Device] and [Device.Retain].
//
// Everything may be used from any goroutine: a call that needs its context
// makes it current on whichever thread it runs, and leaves it so. Nothing is
// freed by the garbage collector; call Close, or close the [Context], which
// closes all that was made from it. Close waits for calls that are using the
// object, and later ones fail with [ErrClosed]. So does a call on a nil or zero
// object; a method with no error to return answers with a zero value.
//
// Device work is ordered by a [Stream], and by nothing else: there is no
// default stream.
//
// Errors match a [Status] of the driver, or one of the package's Err
// variables, under [errors.Is].
package cudaffi
