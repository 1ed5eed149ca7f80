// These files are compiled into the standard package testing, together with the
// protocol's client. golang_overlay.go has the edits that call it.

package testing

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"time"
)

// longCallTime is the time of one call from which a benchmark is run only once.
const longCallTime = 250 * time.Millisecond

// servedBenchmark is a benchmark whose blocks perfbot requests.
type servedBenchmark struct {
	*B
	seriesName string
	connection *protocolConnection
	// request awaits its reply, if its Calls is not 0.
	request            Request
	isParallel, isLong bool
	// isInBlocks is set after the first run, and isInLoop while B.Loop serves the blocks.
	isInBlocks, isInLoop bool
	// bytesPerCall is from the first run, since SetBytes may follow the loop.
	bytesPerCall int64
}

var (
	// served is the innermost benchmark that is running.
	served = &servedBenchmark{}

	offsetSeed  int
	heapPadding [][]byte
	heapSink    []byte
)

func init() {
	// The runtime's addresses are the same in every process, and would bias every pair alike.
	offsetSeed, _ = strconv.Atoi(os.Getenv("PERFBOT_SEED"))
	for size, seed := 16, offsetSeed; size <= 16<<10; size, seed = 2*size, seed/3 {
		for i := 0; i < seed%8; i++ {
			heapPadding = append(heapPadding, make([]byte, size))
		}
	}
}

// runOrServe replaces the call that runs a benchmark or sub-benchmark.
func (b *B) runOrServe() {
	if os.Getenv(SocketVariable) == "" || b.bstate == nil || len(cpuList) != 1 || *count != 1 {
		if b.run1() {
			b.run()
		}
		return
	}
	name := strings.TrimSpace(b.importPath + " " + benchmarkName(b.name, cpuList[0]))
	if wasFinishedEarlier(name) {
		return
	}
	recordProgress("+" + name)
	defer recordProgress("-" + name)
	runtime.GOMAXPROCS(cpuList[0])
	parent, function := served, b.benchFunc
	s := &servedBenchmark{B: b, seriesName: name}
	served = s
	defer func() { served = parent }()
	b.benchFunc = func(b *B) {
		defer func() {
			if value := recover(); value != nil {
				b.Errorf("panic: %v\n%s", value, debug.Stack())
			}
		}()
		callWithStackOffset(offsetSeed%64, function, b)
	}
	b.benchTime = durationOrCountFlag{n: 1}
	isRunnable := b.run1()
	// The time may be a first use's initialization or a timed set-up, which a
	// second call does not double.
	if firstTime := b.duration; isRunnable && firstTime >= longCallTime {
		b.benchTime.n = 2
		b.runInGoroutine(func() { b.runN(2) })
		isRunnable, s.isLong = !b.failed && !b.skipped, b.duration >= 2*longCallTime && b.duration > firstTime*3/2
	}
	if !b.hasSub.Load() || b.failed && len(b.output) > 0 {
		s.serve(isRunnable)
	}
}

// runInGoroutine waits for function, whose goroutine Fatal and Skip may end.
func (b *B) runInGoroutine(function func()) {
	go func() {
		defer func() { b.signal <- true }()
		function()
	}()
	<-b.signal
}

//go:noinline
func callWithStackOffset(depth int, function func(*B), b *B) {
	if depth > 0 {
		callWithStackOffset(depth-1, function, b)
	} else {
		function(b)
	}
}

// serve offers the benchmark to perfbot, and answers until perfbot disconnects.
func (s *servedBenchmark) serve(isRunnable bool) {
	listing := Listing{Name: s.seriesName}
	if s.isLong {
		listing.Whole, listing.Once = "one call takes 250 ms or more", true
	} else if s.isParallel {
		listing.Whole = "it calls RunParallel"
	}
	var err error
	if s.connection, err = connectToPerfbot(os.Getenv(SocketVariable), Hello{Protocol: Protocol, Cases: []Listing{listing}}); err != nil {
		exitWithError(err)
	}
	if isRunnable {
		s.runInGoroutine(s.runBlocks)
	}
	isReported := s.request.Calls > 0 || s.receive()
	if isReported {
		s.connection.send(s.describeAbsence())
		s.receive() // the teardown that follows must not overlap the other side's blocks
	}
	setAffinity(nil)
	if err := s.connection.close(); err != nil {
		exitWithError(err)
	}
	if isRunnable && s.failed && !isReported { // it failed after its loop
		s.serve(false)
	}
}

func exitWithError(err error) {
	fmt.Fprintln(os.Stderr, "error:", err)
	os.Exit(2)
}

// runBlocks calls the benchmark's function once for each block. A function that
// uses B.Loop is called only once, so that its set-up is not repeated, unless it
// reports metrics of its own, which it can compute only after the loop.
func (s *servedBenchmark) runBlocks() {
	s.isInBlocks, s.isInLoop, s.bytesPerCall = true, s.loop.n > 0 && len(s.extra) == 0, s.bytes
	for needsHeap := s.netAllocs > 0; !s.failed && s.receive(); needsHeap = false {
		if needsHeap {
			touchHeap()
		}
		s.benchTime.n = s.request.Calls
		s.runN(s.request.Calls)
		if !s.failed && s.request.Calls > 0 {
			s.reply()
		}
	}
}

// touchHeap allocates until the next collection. The heap's first use is slower
// than any later one, which the harness's long runs hardly notice and a few
// blocks would.
func touchHeap() {
	const chunkSize, maxSize = 8 << 10, 64 << 20
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	for size := stats.HeapAlloc; size < min(stats.NextGC, stats.HeapAlloc+maxSize); size += chunkSize {
		heapSink = bytes.Repeat([]byte{1}, chunkSize)
	}
	runtime.GC()
}

// serveLoopBlock is called when B.Loop has done its iterations. It reports
// whether it has started another block.
func (b *B) serveLoopBlock() bool {
	if served.B != b || !served.isInLoop || b.failed {
		return false
	}
	b.StopTimer()
	served.reply()
	hasRequest := served.receive()
	if hasRequest {
		b.benchTime.n = served.request.Calls
		b.loop.n, b.loop.i = uint64(served.request.Calls), 0
		b.ResetTimer()
	}
	b.StartTimer()
	return hasRequest
}

// collectGarbage runs before each run of a benchmark, but not before a block,
// where it would hide the cost of allocation.
func (b *B) collectGarbage() {
	if served.B != b || !served.isInBlocks {
		runtime.GC()
	}
}

func (s *servedBenchmark) receive() (ok bool) {
	if s.request, ok = s.connection.receive(); ok {
		setAffinity(s.request.CPU)
	}
	return ok
}

// reply sends the values that a result line with -benchmem would have.
func (s *servedBenchmark) reply() {
	result := BenchmarkResult{s.request.Calls, s.duration, s.bytesPerCall, s.netAllocs, s.netBytes, s.extra}
	values := map[string]float64{
		"ns/op": float64(result.T) / float64(result.N), "B/op": float64(result.AllocedBytesPerOp()), "allocs/op": float64(result.AllocsPerOp()),
	}
	if rate := result.mbPerSec(); rate != 0 {
		values["MB/s"] = rate
	}
	for unit, value := range s.extra {
		if !math.IsNaN(value) && !math.IsInf(value, 0) {
			values[unit] = value
		}
	}
	if ns, isOverridden := s.extra["ns/op"]; !isOverridden || ns != 0 {
		values["ns"] = values["ns/op"]
	}
	delete(values, "ns/op")
	s.connection.send(Reply{Values: values})
	s.request = Request{}
}

func (s *servedBenchmark) describeAbsence() Reply {
	reason := string(bytes.TrimSpace(s.output))
	if s.failed {
		return Reply{Error: strings.TrimSpace("the benchmark failed: " + reason)}
	}
	return Reply{Skip: cmp.Or(reason, "it called Skip")}
}
