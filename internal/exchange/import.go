package exchange

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/bench/formats"
	"github.com/perfbot/perfbot/internal/detect"
	"github.com/perfbot/perfbot/store"
)

// Importer stores results that were measured elsewhere. They are history only:
// they move no baseline and make no finding.
type Importer struct {
	Store *store.Store
	Suite bench.Suite
	// Commit and Hardware replace what the files say, when set.
	Commit, Hardware string
	// CommitDates, if not nil, override the dates in the files.
	CommitDates *CommitDates
	// Undated is the date of the results that carry none.
	Undated time.Time

	// programs has the executable of each benchmark imported so far.
	programs map[string]string
}

// Imported counts what one file held.
type Imported struct {
	// Runs and Values are new; Known runs were stored already.
	Runs, Values, Known int
	// Undirected metrics have a unit that does not say which way is better.
	Undirected int
	Missing    []bench.Missing
}

func (c Imported) String() string {
	text := fmt.Sprintf("values stored: %d; runs: %d", c.Values, c.Runs)
	if c.Known > 0 {
		text += fmt.Sprintf("; runs stored already: %d", c.Known)
	}
	if c.Undirected > 0 {
		text += fmt.Sprintf("; of unknown direction (set `better`): %d", c.Undirected)
	}
	if len(c.Missing) > 0 {
		text += fmt.Sprintf("; skipped or failed: %d", len(c.Missing))
	}
	// A history repeats the same entry for every run.
	var details strings.Builder
	listed := map[bench.Missing]bool{}
	for _, missing := range c.Missing {
		if !listed[missing] {
			listed[missing] = true
			fmt.Fprintf(&details, "\n  %.200q: %.200q", missing.Name, missing.Reason)
		}
	}
	return text + details.String()
}

// Import stores all of a file or folder, or nothing.
func (i *Importer) Import(ctx context.Context, path string) (count Imported, err error) {
	outputs, err := formats.ReadFile(path)
	if err != nil {
		return count, err
	}
	if i.Commit != "" && slices.ContainsFunc(outputs, func(o bench.Output) bool { return o.Commit != outputs[0].Commit }) {
		return count, fmt.Errorf("%s: it holds the results of several commits, so leave out --commit", path)
	}
	if err := i.claimNames(outputs); err != nil {
		return count, fmt.Errorf("%s: %w", path, err)
	}
	for _, output := range outputs {
		count.Missing = append(count.Missing, output.Missing...)
	}
	runs := i.runs(slices.DeleteFunc(outputs, func(o bench.Output) bool { return len(o.Results) == 0 }))
	if err := i.applyCommitDates(ctx, runs); err != nil {
		return Imported{}, fmt.Errorf("%s: %w", path, err)
	}
	added, err := i.Store.AddImports(ctx, runs)
	for n, isNew := range added {
		count.add(runs[n], isNew)
	}
	if err == nil && count.Runs+count.Known == 0 {
		err = fmt.Errorf("every benchmark failed or was skipped: %s", count)
	}
	if err != nil {
		return Imported{}, fmt.Errorf("%s: %w", path, err)
	}
	return count, nil
}

// claimNames refuses a benchmark name that two programs use. They may be two
// benchmarks or two builds of one, and the files do not say which.
func (i *Importer) claimNames(outputs []bench.Output) error {
	if i.programs == nil {
		i.programs = map[string]string{}
	}
	for _, output := range outputs {
		if output.Program == "" {
			continue
		}
		for _, result := range output.Results {
			if other := cmp.Or(i.programs[result.Name], output.Program); other != output.Program {
				return fmt.Errorf("the programs %.100q and %.100q both have a benchmark %.100q; import each into its own --suite, "+
					"or with separate commands if they are builds of one program", other, output.Program, result.Name)
			}
			i.programs[result.Name] = output.Program
		}
	}
	return nil
}

func (i Importer) applyCommitDates(ctx context.Context, runs []store.Import) error {
	for n, run := range runs {
		if i.CommitDates != nil && run.Commit != "" {
			date, err := i.CommitDates.GetDate(ctx, run.Commit)
			if err != nil {
				return err
			}
			runs[n].At = cmp.Or(date, run.At)
		}
	}
	return nil
}

func (c *Imported) add(run store.Import, isNew bool) {
	if !isNew {
		c.Known++
		return
	}
	c.Runs++
	c.Values += len(run.Observations)
	for _, o := range run.Observations {
		if o.Better == bench.UnknownDirection {
			c.Undirected++
		}
	}
}

func (i Importer) runs(outputs []bench.Output) []store.Import {
	runs := make([]store.Import, len(outputs))
	var workers sync.WaitGroup
	for n, output := range outputs {
		workers.Go(func() { runs[n] = i.run(output) })
	}
	workers.Wait()
	return runs
}

// run takes over the output's metrics, and gives them the suite's names and directions.
func (i Importer) run(output bench.Output) store.Import {
	run := store.Import{Suite: i.Suite.Name, Commit: cmp.Or(i.Commit, output.Commit), At: cmp.Or(output.CommitTime, output.Time, i.Undated),
		Hardware: cmp.Or(i.Hardware, output.Facts.Hardware(), "unknown hardware")}
	fingerprint := sha256.New()
	fmt.Fprintf(fingerprint, "%q %q %d", run.Commit, run.Hardware, output.Time.UnixMilli())
	run.Observations = make([]store.Observation, len(output.Results))
	// A former name is kept while the run also has the present one: they are two benchmarks.
	originalNames := map[string]string{}
	if len(i.Suite.Aliases) > 0 {
		for _, result := range output.Results {
			originalNames[result.Name] = result.Name
		}
	}
	var record []byte
	for n := range output.Results {
		result := &output.Results[n]
		record = append(append(append(record[:0], result.Name...), 0), result.Unit...)
		for _, value := range result.Values {
			record = binary.LittleEndian.AppendUint64(record, math.Float64bits(value))
		}
		fingerprint.Write(record)
		if alias := i.Suite.Aliases[result.Name]; alias != "" && cmp.Or(originalNames[alias], result.Name) == result.Name {
			originalNames[alias], result.Name = result.Name, alias
		}
		result.Better = cmp.Or(i.Suite.PolicyFor(result.Key).Better, result.Better)
		level := detect.Estimate{Value: result.Values[0]}
		if len(result.Values) > 1 {
			level, _ = detect.Level([][]float64{result.Values})
		}
		run.Observations[n] = store.Observation{Metric: &result.Metric, Value: level.Value}
	}
	run.Fingerprint = fmt.Sprintf("%x", fingerprint.Sum(nil))
	return run
}
