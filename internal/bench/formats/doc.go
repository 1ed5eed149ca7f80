// Package formats reads what benchmark tools write, recognising each format by
// its content. One file holds each format's reader; units.go holds the rules
// that they share for units and direction.
package formats
