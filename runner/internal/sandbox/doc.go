// Package sandbox confines a stranger's code with bubblewrap. The sandbox
// starts empty and is given what a build needs, so that a secret nobody
// listed stays hidden too.
package sandbox
