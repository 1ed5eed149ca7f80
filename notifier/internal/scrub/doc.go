// Package scrub takes secrets, host names and local paths out of text that is
// about to be posted.
package scrub
