// Package scaffold generates a config for a repository. It reads the committed
// files, runs none of them, and fills in the template in deploy/templates.
package scaffold
