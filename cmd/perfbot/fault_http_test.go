package main

import (
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

func (s *server) get(path string) *http.Response {
	request, err := http.NewRequest(http.MethodGet, s.url+path, nil)
	s.check(err)
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := http.DefaultClient.Do(request)
	s.check(err)
	return response
}

// burst sends 1,000 triggers at once, and counts the answers by status and by run.
func (s *server) burst(body func(i int) string) (statuses map[int]int, runs map[string]int) {
	statuses, runs = map[int]int{}, map[string]int{}
	var all sync.WaitGroup
	var mu sync.Mutex
	for i := range 1000 {
		all.Go(func() {
			status, location := s.post("/api/runs", s.token, body(i))
			mu.Lock()
			defer mu.Unlock()
			statuses[status]++
			runs[location]++
		})
	}
	all.Wait()
	return statuses, runs
}

// stopWithin ends the service, and checks the most memory that it ever held,
// unless the race detector, which goes with -short, adds its own.
func (s *server) stopWithin(megabytes int) {
	s.Helper()
	peak := s.peakSoFar(s.process.Process.Pid)
	s.equal(s.stop(syscall.SIGTERM), 0)
	if peak > megabytes && !testing.Short() {
		s.Errorf("took %d MB, want at most %d", peak, megabytes)
	}
	s.expectNoChild()
}

func TestAThousandTriggersAtOnce(t *testing.T) {
	slowAlsoUnderRace(t)
	p := parallelProject(t)
	for i := range 200 {
		p.write(fmt.Sprint("repo/.git/refs/tags/v", i), p.git("rev-parse", "HEAD")+"\n")
	}
	p.commit("+hang")
	s := p.serve(yearly)
	running := s.trigger("")
	s.await(running, "running")

	statuses, runs := s.burst(func(int) string { return "" })
	p.equal(statuses, map[int]int{http.StatusAccepted: 1000})
	p.equal(len(runs), 1)
	night := slices.Collect(maps.Keys(runs))[0]

	// The night has taken one of the queue's 100 places.
	statuses, _ = s.burst(func(i int) string { return fmt.Sprintf(`{"ref":"v%d"}`, i%200) })
	p.equal(statuses, map[int]int{http.StatusAccepted: 99 * 5, http.StatusTooManyRequests: 101 * 5})

	p.commit("-hang")
	s.post(running+"/cancel", s.token, "")
	s.await(night, "done")
	s.stopWithin(200)
}

func TestSlowAndOversizedRequestsHoldUpNoNight(t *testing.T) {
	slowAlsoUnderRace(t)
	p := parallelProject(t)
	s := p.serve(yearly)
	send := func(text string) net.Conn {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
		p.check(err)
		p.Cleanup(func() { conn.Close() })
		p.check(conn.SetDeadline(time.Now().Add(time.Minute)))
		go io.WriteString(conn, text) //nolint:errcheck // the service may hang up first
		return conn
	}
	post := "POST /api/runs HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer " + s.token + "\r\n"
	var stalled []net.Conn
	for range 200 {
		stalled = append(stalled, send(""), send("GET / HTTP/1.1\r\nHost: loc"), send(post+"Content-Length: 100\r\n\r\n{"))
	}
	filler := strings.Repeat("x", 100<<10)
	for request, want := range map[string]string{
		post + "Content-Length: 100000000000\r\n\r\n" + filler:              "413",
		post + "Transfer-Encoding: chunked\r\n\r\nffffffff\r\n" + filler:    "413",
		post + "Cookie: " + filler + "\r\n\r\n":                             "431",
		"GET /" + filler + " HTTP/1.1\r\n\r\n":                              "431",
		post + "Content-Length: 16000\r\n\r\n" + strings.Repeat("[", 16000): "400",
	} {
		status := make([]byte, len("HTTP/1.1 200"))
		conn := send(request)
		p.check(conn.SetDeadline(time.Now().Add(25 * time.Second))) // before the server's read timeout of 30 s
		_, err := io.ReadFull(conn, status)
		p.check(err)
		p.equal(string(status), "HTTP/1.1 "+want)
	}
	s.await(s.trigger(""), "done")
	for _, conn := range stalled {
		_, err := io.Copy(io.Discard, conn)
		p.check(err) // a timeout here means that the service never hung up
	}
	p.equal(len(p.query(`SELECT id FROM runs`)), 1)
	s.stopWithin(200)
}
