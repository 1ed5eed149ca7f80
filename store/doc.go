// Package store keeps all that perfbot knows in one SQLite file: the run
// queue, samples, series, findings and what GitHub was last told.
//
// Every commit is durable. Readers never wait for a writer, so any command can
// open the file while the service runs.
package store
