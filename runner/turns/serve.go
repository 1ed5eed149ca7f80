package turns

import (
	"fmt"
	"os"
)

// Serve offers hello's cases on $PERFBOT_TURNS, and answers perfbot's requests
// until it disconnects. It is for programs that time their blocks themselves;
// [Suite.Run] does that too.
func Serve(hello Hello, answer func(Request) Reply) error {
	connection, err := connectToPerfbot(os.Getenv(SocketVariable), hello)
	if err != nil {
		return err
	}
	for request, ok := connection.receive(); ok; request, ok = connection.receive() {
		connection.send(answer(request))
	}
	if err := connection.close(); err != nil {
		return fmt.Errorf("serve perfbot's requests: %w", err)
	}
	return nil
}

func (s Suite) getHello() Hello {
	hello := Hello{Protocol: Protocol, Facts: s.Facts, Cases: []Listing{}}
	for _, c := range s.Cases {
		hello.Cases = append(hello.Cases, Listing{Name: c.Name, Twin: c.Twin, Calls: c.Calls, Once: c.Once, Whole: c.Whole})
	}
	return hello
}
