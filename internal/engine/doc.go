// Package engine connects runs to the store, git and the runner: it holds the
// queue's locks, loads a snapshot, evaluates each target, and commits the results.
// What to measure and what follows from it is decided in package evaluation.
//
// A run saves each job's samples as it goes, and everything else in one final
// transaction. A run that was killed starts again from the same snapshot, plans the
// same jobs and finds the finished ones in the store, so no pair is lost or counted twice.
package engine
