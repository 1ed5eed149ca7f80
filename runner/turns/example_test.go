package turns_test

import (
	"crypto/sha256"
	"log"
	"os"

	"github.com/perfbot/perfbot/runner/turns"
)

// A whole benchmark program. Give its command to perfbot as a suite's "run",
// or start it by hand for a table.
func Example() {
	hash := turns.Case{Name: "hash 1 KiB", Setup: func() (turns.Block, error) {
		data := make([]byte, 1024)
		return turns.Block{
			Run: func(calls int) error {
				for range calls {
					data[0] = sha256.Sum256(data)[0]
				}
				return nil
			},
			Counters: map[string]turns.Counter{"allocs/op": turns.Allocations},
		}, nil
	}}
	if err := (turns.Suite{Cases: []turns.Case{hash}}).Run(os.Stdout); err != nil {
		log.Fatal(err)
	}
}
