package turns_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/perfbot/perfbot/runner/turns"
)

func running(name string, run func(int) error) turns.Case {
	return turns.Case{Name: name, Calls: 10, Setup: func() (turns.Block, error) { return turns.Block{Run: run}, nil }}
}

func nothing(int) error { return nil }

// serve plays perfbot. It returns the hello line, and a function that takes a turn.
func serve(t *testing.T, suite turns.Suite) (string, func(request string) turns.Reply) {
	socket := filepath.Join(t.TempDir(), "s")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv(turns.SocketVariable, socket)
	done := make(chan error, 1)
	go func() {
		done <- suite.Run(io.Discard)
		listener.Close()
	}()
	conn, err := listener.Accept()
	if err != nil {
		t.Fatal(<-done)
	}
	t.Cleanup(func() {
		if err := errors.Join(conn.Close(), <-done); err != nil {
			t.Error(err)
		}
	})
	lines := bufio.NewScanner(conn)
	lines.Scan()
	return lines.Text(), func(request string) (reply turns.Reply) {
		fmt.Fprintln(conn, request)
		lines.Scan()
		if err := json.Unmarshal(lines.Bytes(), &reply); err != nil {
			t.Fatal(err)
		}
		return reply
	}
}

var sink *[64]byte

func TestTurns(t *testing.T) {
	var log []string
	work := turns.Case{Name: "work", Twin: "work [C]", Setup: func() (turns.Block, error) {
		log = append(log, "setup")
		return turns.Block{
			Run: func(calls int) error {
				for range 2*calls + 1 { // one stray allocation a block
					sink = new([64]byte)
				}
				return nil
			},
			Drain:    func() error { log = append(log, "drain"); return nil },
			Counters: map[string]turns.Counter{"allocs/op": turns.Allocations},
			Rate:     "steps/s",
		}, nil
	}}
	unused := turns.Case{Name: "work [C]", Calls: 7, Setup: func() (turns.Block, error) { t.Error("set up unasked"); return turns.Block{}, nil }}
	t.Cleanup(func() { // after the program has ended
		if got := strings.Join(log, " "); got != "setup"+strings.Repeat(" drain", 5) {
			t.Errorf("got %s", got)
		}
	})
	hello, take := serve(t, turns.Suite{Facts: map[string]string{"gpu": "none"}, Cases: []turns.Case{work, unused}})
	if want := `{"protocol":1,"facts":{"gpu":"none"},"cases":[{"name":"work","twin":"work [C]"},{"name":"work [C]","calls":7}]}`; hello != want {
		t.Errorf("got %s, want %s", hello, want)
	}
	if v := take(`{"case":"work","calls":100}`).Values; len(v) != 2 || v["ns"] <= 0 || v["steps/s"] != 1e9/v["ns"] {
		t.Errorf("timed turn: %v", v)
	}
	if v := take(`{"case":"work","calls":100,"counts":true}`).Values; v["allocs/op"] != 2 {
		t.Errorf("counted turn: %v", v)
	}
}

func TestFailuresStayWithTheirCase(t *testing.T) {
	_, take := serve(t, turns.Suite{Cases: []turns.Case{
		running("fine", nothing),
		running("fails", func(int) error { return io.ErrNoProgress }),
		running("panics", func(int) error { panic("oh") }),
		{Name: "skips", Setup: func() (turns.Block, error) { return turns.Block{}, fmt.Errorf("wrapped: %w", turns.Skip("no GPU")) }},
	}})
	for request, want := range map[string]string{
		`{"case":"fails","calls":1}`: "error multiple Read", `{"case":"panics","calls":1}`: "error panic: oh", `{"case":"skips","calls":1}`: "no GPU error ",
		`{"case":"other","calls":1}`: "error no case", `{"case":"fine","calls":0}`: "error a block needs", `{"case":"fine","calls":1,"cpu":8000}`: "error pin to CPU 8000",
	} {
		for range 2 {
			if reply := take(request); !strings.Contains(reply.Skip+" error "+reply.Error, want) || reply.Values != nil {
				t.Errorf("%s: got %+v, want %q", request, reply, want)
			}
		}
		if reply := take(`{"case":"fine","calls":1}`); reply.Values == nil {
			t.Errorf("after %s: %+v", request, reply)
		}
	}
}

func allowedCPUs() string {
	status, _ := os.ReadFile("/proc/thread-self/status")
	return string(regexp.MustCompile(`Cpus_allowed_list:\s*(\S+)`).FindSubmatch(status)[1])
}

func TestPinsTheMeasuringThread(t *testing.T) {
	cpu := regexp.MustCompile(`\d+`).FindString(allowedCPUs())
	_, take := serve(t, turns.Suite{Cases: []turns.Case{running("where", func(int) error { return errors.New(allowedCPUs()) })}})
	if got := take(`{"case":"where","calls":1,"cpu":` + cpu + `}`).Error; got != cpu {
		t.Errorf("ran on CPUs %s, want %s", got, cpu)
	}
}

func TestTable(t *testing.T) {
	only := filepath.Join(t.TempDir(), "only")
	t.Setenv(turns.OnlyVariable, only)
	work := running("work", nothing)
	work.Twin, work.Calls = "work [C]", 0
	suite := turns.Suite{Facts: map[string]string{"gpu": "none"}, Cases: []turns.Case{
		work, running("work [C]", nothing), running("skips", func(int) error { return turns.Skip("why") }), running("fails", func(int) error { return io.EOF }),
	}}
	for _, c := range []struct{ list, table, err string }{
		{"\ufeffwork\r\n\r\n skips \r\ngone", `^gpu: none\ncase .*\nwork +[\d.]+ +[\d.]+ +[+-][\d.]+ *\nskips +skipped: why\n$`, "<nil>"},
		{"fails\nwork [C]", `\nwork \[C\] +[\d.]+ *\nfails +failed\n$`, "fails: EOF"},
		{"gone", `^$`, "names none of"},
	} {
		var out strings.Builder
		err := errors.Join(os.WriteFile(only, []byte(c.list), 0o600), suite.Run(&out))
		if !regexp.MustCompile(c.table).MatchString(out.String()) || !strings.Contains(fmt.Sprint(err), c.err) {
			t.Errorf("only %q: got %v and\n%s", c.list, err, &out)
		}
	}
}

func TestBadSuitesAreRefused(t *testing.T) {
	orphan := running("a", nothing)
	orphan.Twin = "b"
	for _, cases := range [][]turns.Case{{running("a", nothing), running("a", nothing)}, {orphan}, {running("", nothing)}, {{Name: "a"}}} {
		if err := (turns.Suite{Cases: cases}).Run(io.Discard); err == nil {
			t.Errorf("%+v was accepted", cases)
		}
	}
}
