// Package slurmtest starts a real one-node Slurm cluster on loopback, for tests.
package slurmtest
