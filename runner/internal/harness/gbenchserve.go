package harness

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/bench/formats"
	"github.com/perfbot/perfbot/runner/turns"
)

const (
	probeTime = time.Millisecond
	// A call of longCallTime or more is timed once in each process.
	longCallTime = 250 * time.Millisecond
	// Other threads count from this much CPU time, and from this share of the timed work.
	minOtherThreadTime  = 20 * time.Microsecond
	minOtherThreadShare = 0.05
)

var errNeedsNativeRun = errors.New("the benchmark cannot be run in blocks")

// The library appends a benchmark's settings to its name.
var (
	fixedIterations = regexp.MustCompile(`/iterations:(\d+)(/|$)`)
	multipleThreads = regexp.MustCompile(`/threads:([2-9]|\d\d+)$`)
)

// A gbenchCase is one benchmark of a hooked program.
type gbenchCase struct {
	hook *gbenchHook
	name string
	// callNanoseconds is the time of one iteration in the latest block.
	callNanoseconds float64
}

// serveGbench connects to perfbot for one benchmark, and answers its requests.
func serveGbench(hook *gbenchHook, name string) error {
	// The library would apply these per-benchmark durations to every block.
	if strings.Contains(name, "/min_warmup_time:") || hook.isTimeBased && strings.Contains(name, "/min_time:") {
		return errNeedsNativeRun
	}
	benchmark := &gbenchCase{hook: hook, name: name}
	listing, reply, err := benchmark.probe()
	if err != nil {
		return err
	}
	var affinity unix.CPUSet
	if err := unix.SchedGetaffinity(0, &affinity); err != nil {
		return err
	}
	pinnedCPU := -1
	setCPU := func(cpu int) error {
		if cpu == pinnedCPU || hook.threadID == 0 {
			return nil
		}
		mask := affinity
		if pinnedCPU = cpu; cpu >= 0 {
			mask.Zero()
			mask.Set(cpu)
		}
		return unix.SchedSetaffinity(hook.threadID, &mask)
	}
	err = turns.Serve(turns.Hello{Protocol: turns.Protocol, Cases: []turns.Listing{listing}}, func(request turns.Request) turns.Reply {
		if reply.Values == nil { // a skip or an error is final
			return reply
		}
		cpu := -1
		if request.CPU != nil {
			cpu = *request.CPU
		}
		err := setCPU(cpu)
		if err == nil {
			reply, _, err = benchmark.runBlock(request.Calls)
		}
		if err != nil {
			reply = turns.Reply{Error: err.Error()}
		}
		return reply
	})
	return errors.Join(err, setCPU(-1))
}

// probe runs the benchmark untimed, to warm it up and to choose its method.
func (b *gbenchCase) probe() (listing turns.Listing, reply turns.Reply, err error) {
	listing.Name = b.name
	if match := fixedIterations.FindStringSubmatch(b.name); match != nil {
		listing.Calls, _ = strconv.Atoi(match[1]) // the library ignores any other count
	}
	calls := max(listing.Calls, 1)
	getBlockTime := func() time.Duration { return time.Duration(b.callNanoseconds * float64(calls)) }
	reply, usage, err := b.runBlock(calls)
	if reply.Values != nil && getBlockTime() < 4*longCallTime { // the first call may include initialization
		if listing.Calls == 0 {
			calls = max(1, int(float64(probeTime)/max(b.callNanoseconds, 100)))
		}
		reply, usage, err = b.runBlock(calls)
	}
	otherTime := usage.totalTime - usage.threadTime
	switch {
	case reply.Values == nil:
	case multipleThreads.MatchString(b.name),
		otherTime > minOtherThreadTime && float64(otherTime) > minOtherThreadShare*float64(min(usage.threadTime, getBlockTime())):
		listing.Whole = "it runs threads or child processes"
	}
	if reply.Values != nil && b.callNanoseconds*float64(max(listing.Calls, 1)) >= float64(longCallTime) {
		listing.Once, listing.Whole = true, fmt.Sprintf("one run takes %v or more", longCallTime)
	}
	return listing, reply, err
}

// runBlock runs the benchmark for so many iterations. Its failure is in the reply.
func (b *gbenchCase) runBlock(calls int) (turns.Reply, hookReply, error) {
	minTime := fmt.Sprintf("%dx", calls)
	if b.hook.isTimeBased {
		minTime = fmt.Sprint(float64(calls) * max(b.callNanoseconds, 1) / 1e9)
	}
	usage, err := b.hook.sendRequest("run", formatGbenchFilter(b.name), "--benchmark_min_time="+minTime)
	if err != nil {
		return turns.Reply{Error: err.Error()}, usage, nil //nolint:nilerr // a crash fails only this benchmark
	}
	reply, err := convertGbenchOutput(b.name, usage.output)
	b.callNanoseconds = reply.Values[bench.Nanoseconds]
	return reply, usage, err
}

// convertGbenchOutput reads the library's JSON like a result file, so that both
// methods give the same series. Repetitions are averaged.
func convertGbenchOutput(name string, text []byte) (turns.Reply, error) {
	outputs, err := formats.Read(bytes.NewReader(text))
	if err != nil {
		return turns.Reply{Error: "read the library's JSON: " + err.Error()}, nil //nolint:nilerr // it fails only this benchmark
	}
	reply := turns.Reply{Values: map[string]float64{}}
	for _, output := range outputs {
		for _, missing := range output.Missing {
			if missing.Name == name && missing.Failed {
				return turns.Reply{Error: cmp.Or(missing.Reason, "the benchmark failed")}, nil
			} else if missing.Name == name {
				return turns.Reply{Skip: cmp.Or(missing.Reason, "the benchmark skipped itself")}, nil
			}
		}
		for _, result := range output.Results {
			unit := getProtocolUnit(name, result.Key)
			if metric, scale := formats.Describe(name, unit); metric.Key != result.Key || scale != 1 {
				return turns.Reply{}, errNeedsNativeRun
			}
			for _, value := range result.Values {
				reply.Values[unit] += value / float64(len(result.Values))
			}
		}
	}
	return reply, nil
}

// getProtocolUnit inverts formats.Describe, which moves part of a time's unit into the name.
func getProtocolUnit(name string, key bench.Key) string {
	qualifier := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(key.Name, name), " ("), ")")
	if qualifier == "" {
		return key.Unit
	}
	prefix, denominator, _ := strings.Cut(" "+qualifier, " per ")
	return strings.TrimSuffix(strings.TrimSpace(prefix+" "+key.Unit+"/"+denominator), "/")
}
