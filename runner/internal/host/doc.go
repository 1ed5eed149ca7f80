// Package host deals with the machine that a job runs on: what it is, which
// core measures, and the lock that keeps measurements to themselves.
package host
