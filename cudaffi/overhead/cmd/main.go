// Command overhead runs perfbot's built-in benchmarks of the CUDA binding.
package main

import (
	"os"

	"github.com/perfbot/perfbot/cudaffi/overhead"
)

func main() { os.Exit(overhead.Main(os.Args[1:])) }
