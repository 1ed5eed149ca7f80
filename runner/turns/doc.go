// Package turns lets a Go benchmark program take turns with another build of
// itself.
//
// Two builds that alternate blocks of about a millisecond on one core meet the
// same machine noise, so their difference is far steadier than that of two
// whole runs. perfbot starts both programs, names a Unix socket in
// $PERFBOT_TURNS and asks each for one block at a time. A program needs only
// to describe its cases and call [Suite.Run]; started by hand, it measures
// them itself and prints a table.
//
// On the socket, each message is a line of JSON: the program sends a [Hello],
// then answers each [Request] with a [Reply] until perfbot hangs up.
package turns
