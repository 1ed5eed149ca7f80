// Package render turns findings and reports into Markdown. It is pure: the same
// input gives the same text. The wording lives in templates/, and whatever a
// user wrote reaches it only through the functions of text.go.
package render
