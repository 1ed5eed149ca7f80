// Package job is the child side of a build, a measurement or a profile: a
// [Spec] comes in on standard input, and [Event] lines go out.
//
// The job's process supervises every command that it starts. When its standard
// input closes, because perfbot cancelled it or died, it kills them all.
package job
