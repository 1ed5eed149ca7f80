// Package python embeds the Python side of the harness adapters, with the
// protocol client that they share with users' own benchmark programs.
package python

import "embed"

// EntryScript is the file in [Files] that starts an adapter.
const EntryScript = "run_harness.py"

// Files are the sources that a build of a Python suite extracts.
//
//go:embed run_harness.py perfbot_turns.py perfbot_harness/*.py
var Files embed.FS
