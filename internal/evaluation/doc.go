// Package evaluation is one run on one target. It surveys the suite, then repeats
//
//	timeline.Derive → planner.GetNextJob → measure.Executor
//
// until nothing is missing or the budget is spent, and returns what to store. The
// kinds of run differ in the segments that they start with.
//
// The package does no I/O of its own: git, the runner and the history are
// interfaces, so that the simulator can replace them.
package evaluation
