// Package redact removes known secrets from text, streams and structs, and
// classifies environment variables as secret. internal/config builds the one
// [Set] that a perfbot process uses.
package redact
