// Package runner turns commits into samples.
//
// A [Runner] owns a data folder's git mirrors and build cache. [Runner.Open]
// fetches a suite's repository and gives a [Workspace], whose
// [Workspace.Measure] builds two commits and measures them in pairs of fresh
// processes.
//
// Every build and measurement is a job in a child process, on this host or
// under Slurm: the running program is started again with the argument "job",
// and must then call [JobMain].
package runner
