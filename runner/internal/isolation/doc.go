// Package isolation hides perfbot's own files from the commands of a watched
// repository, and leaves the rest of the host as it is.
//
// Mount namespaces, Landlock domains and capabilities all belong to a thread and
// pass to its children. So one [Thread] is confined once and forks every
// command, which adds nothing to the cost of starting one.
package isolation
