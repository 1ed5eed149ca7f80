// Package schedule says when a suite's nights begin.
//
// It reads cron's syntax with robfig/cron, but maps times on the wall clock to
// instants itself, because that library skips a run when daylight saving begins
// and doubles one when it ends.
package schedule
