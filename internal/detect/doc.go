// Package detect turns paired measurements into verdicts.
//
// The unit of evidence is a [Pair] of processes. [Judge] gives the verdict on
// the pairs so far, [Decide] asks for more until the verdict is clear, and
// [ScreenAndConfirm] does so twice, so that any number of benchmarks share one
// false-alarm budget. [Distance] says when small steps may have added up,
// [MachineShift] when the host has changed, and [Sensitivity] what a host can
// see.
//
// The package does no I/O and reads no clock or global randomness.
package detect
