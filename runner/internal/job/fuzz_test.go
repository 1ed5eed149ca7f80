package job

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/turns"
)

// parrot is a program that says hello, and then gives the same replies for ever.
type parrot struct {
	net.Conn
	pending, replies string
}

func (p *parrot) Write(request []byte) (int, error) { return len(request), nil }

func (p *parrot) Read(into []byte) (int, error) {
	if p.pending == "" {
		p.pending = p.replies
	}
	n := copy(into, p.pending)
	p.pending = p.pending[n:]
	return n, nil
}

// listen plays every turn of such a program.
func listen(hello, replies string) (bench.Output, error) {
	j := &job{names: newNames(bench.Suite{}, nil)}
	m := &measurementJob{job: j, Tuning: &Tuning{Cases: map[string]CaseTuning{}}}
	s := &side{command: &command{job: j, build: &Build{}}, connectionIndexes: map[string]int{}, own: newSideOutcome()}
	unused, _ := net.Pipe()
	err := s.readHandshake(&parrot{unused, hello + "\n", replies + "\n"})
	if err == nil {
		_, err = m.measureSteps([]step{{sides: []*side{s}}}, j.names)
	}
	return s.own.Output, err
}

func FuzzProtocol(f *testing.F) {
	const hello = `{"protocol":1,"facts":{"gpu":"x"},"cases":[{"name":"a","twin":"b","calls":5},{"name":"b","twin":"a"},{"name":"c","once":true}]}`
	f.Add(hello, `{"values":{"ns":101.3,"driver-calls/op":1}}`+"\n"+`{"values":{"ns":0.001}}`)
	f.Add(hello, `{"values":{"s":1e308}}`+"\n"+`{"skip":"no"}`)
	f.Add(hello, `{"values":{"s":1e308}}`)
	f.Fuzz(func(t *testing.T, hello, replies string) {
		if output, err := listen(hello, replies); err == nil {
			if err := json.NewEncoder(io.Discard).Encode(output); err != nil {
				t.Errorf("the job cannot report this: %v", err)
			}
		}
	})
}

func TestProtocolLimits(t *testing.T) {
	hello := func(cases ...turns.Listing) string {
		line, _ := json.Marshal(turns.Hello{Protocol: turns.Protocol, Cases: cases})
		return string(line)
	}
	var chain []turns.Listing
	for i := range 50_000 {
		chain = append(chain, turns.Listing{Name: fmt.Sprint(i), Twin: fmt.Sprint(i + 1)})
	}
	for want, line := range map[string]string{
		"more than 16 MB":      strings.Repeat(" ", maxLine),
		"more than 4096 bytes": hello(turns.Listing{Name: strings.Repeat("x", maxName+1)}),
		"more than 16 twins":   hello(chain...),
		"[] <nil>":             hello(chain[:maxTwinChain-1]...),
	} {
		if output, err := listen(line, `{"values":{"ns":1e6}}`); !strings.Contains(fmt.Sprint(output.Missing, " ", err), want) {
			t.Errorf("got %d missing and %v, expected %q", len(output.Missing), err, want)
		}
	}
}
