// Package cache keeps builds on disk within a size bound, for any number of
// goroutines and processes.
//
// A build is made where it stays, since a virtual environment cannot move. Its
// folder has a name of its own, and counts as complete only once a symbolic
// link, named by the build's key, points to it. A rebuild moves that link, so
// it never disturbs a user of the old folder.
package cache
