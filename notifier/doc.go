// Package notifier keeps GitHub, or a folder of Markdown files, in step with
// what perfbot has found, and reads maintainers' commands.
//
// It holds no queue of messages. Each call plans what should be shown from the
// whole feed (plan.go, which is pure), compares that with the ledger's record
// of what was last told, and sends the difference. docs/github.md describes
// the result as users see it.
package notifier
