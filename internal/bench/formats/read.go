package formats

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/perfbot/perfbot/internal/bench"
)

// The limits on input. docs/formats.md states them.
const (
	maxBytes         = 1 << 30
	maxGzipExpansion = 256 << 20
	maxNesting       = 100
	maxNameBytes     = 4096
)

// ErrNoResults means that the input is in no known format, or names no
// benchmark. Input with only skips or failures is an Output with Missing.
var ErrNoResults = errors.New("no benchmark results found")

var (
	errUnknownFormat = fmt.Errorf("%w: expected Go benchmark text, go test -json, or the JSON of pyperf, pytest-benchmark, "+
		"asv, Google Benchmark, NVBench, hyperfine, Bencher or github-action-benchmark, criterion's output, or Catch2's XML", ErrNoResults)
	errEmpty     = fmt.Errorf("%w: the tool ran no benchmark; check its filter", ErrNoResults)
	errTruncated = errors.New("the results are cut short: let the tool finish, or copy the whole file")
)

// Read returns one Output for each run of a tool that r holds, oldest first.
// With an error it returns none. It is for results just measured, so a date that
// cannot be read is left out.
func Read(r io.Reader) ([]bench.Output, error) {
	return read(r, 0, nil, false)
}

// read is Read with the input's size and the files around it, where they are known.
// In history, a date that cannot be read is an error.
func read(r io.Reader, size int64, near *neighbours, history bool) ([]bench.Output, error) {
	text, err := readText(r, size)
	if err != nil {
		return nil, err
	}
	outputs, err := parse(withNewlines(text), near, history)
	if err != nil {
		return nil, err
	}
	if outputs = slices.DeleteFunc(outputs, isEmpty); len(outputs) == 0 {
		return nil, errEmpty
	}
	return outputs, nil
}

func parse(text []byte, near *neighbours, history bool) ([]bench.Output, error) {
	catch2Outputs, text, err := extractCatch2Reports(text)
	if err != nil {
		return nil, err
	}
	found, err := findDocuments(text)
	if err != nil {
		return nil, err
	}
	if found.goEvents {
		out, err := readGoJSON(text)
		return append(catch2Outputs, out), err
	}
	outputs, err := readDocuments(found.documents, near, history)
	if err != nil {
		return nil, err
	}
	criterionOutputs, err := readCriterion(found.between)
	if err != nil {
		return nil, err
	}
	outputs = slices.Concat(outputs, catch2Outputs, criterionOutputs)
	out, err := readGoText(found.between)
	switch {
	case err != nil:
		return nil, err
	case len(found.documents)+len(outputs) > 0 && len(out.Results) == 0:
		return outputs, nil // the rest was a log
	case !isEmpty(out):
		return append(outputs, out), nil
	case catch2ConsoleHeader.Match(text):
		return nil, errCatch2Console
	case found.flaw != nil:
		return nil, fmt.Errorf("%w: %w", ErrNoResults, found.flaw)
	}
	return nil, errUnknownFormat
}

// readDocuments reads on every core. Its error is that of the first bad document.
func readDocuments(documents []*document, near *neighbours, history bool) ([]bench.Output, error) {
	outputs, faults := make([][]bench.Output, len(documents)), make([]error, len(documents))
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	var failed atomic.Bool
	for i, doc := range documents {
		if failed.Load() {
			break
		}
		doc.near = near
		doc.quoteNonFinite()
		readers.Go(func() error {
			if outputs[i], faults[i] = doc.read(history); faults[i] != nil {
				failed.Store(true)
			}
			return faults[i]
		})
	}
	if readers.Wait() != nil {
		return nil, cmp.Or(faults...)
	}
	return slices.Concat(outputs...), nil
}

func (d *document) read(history bool) ([]bench.Output, error) {
	outputs, err := d.format.read(d)
	if err == nil && history && d.unreadDate != "" {
		err = fmt.Errorf("the date %.60q is not in ISO 8601: write it as in 2024-03-01T12:00:00Z, or remove it to use today's", d.unreadDate)
	}
	if err != nil {
		return nil, fmt.Errorf("%s results: %w", d.format.name, err)
	}
	return outputs, nil
}

func isEmpty(out bench.Output) bool { return len(out.Results)+len(out.Missing) == 0 }

// sortByTime orders outputs by commit time, where it is recorded, then by run time.
func sortByTime(outputs []bench.Output) {
	slices.SortStableFunc(outputs, func(a, b bench.Output) int {
		return cmp.Or(cmp.Or(a.CommitTime, a.Time).Compare(cmp.Or(b.CommitTime, b.Time)), a.Time.Compare(b.Time))
	})
}

// readText returns all of r, uncompressed, as UTF-8. The size that it is
// expected to have saves copying.
func readText(r io.Reader, size int64) ([]byte, error) {
	buffered := bufio.NewReaderSize(r, 64<<10)
	r, limit := buffered, maxBytes
	if magic, _ := buffered.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		expanded, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, fmt.Errorf("damaged gzip file: %w", err)
		}
		r, limit = expanded, maxGzipExpansion
	}
	r = transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	// In chunks, since one growing buffer would take four times the limit to refuse a stream.
	var chunks [][]byte
	for total, want := 0, max(size+1, 64<<10); ; want = 1 << 20 {
		chunk := bytes.NewBuffer(make([]byte, 0, want+bytes.MinRead))
		_, err := io.CopyN(chunk, r, want)
		chunks, total = append(chunks, chunk.Bytes()), total+chunk.Len()
		switch {
		case total > limit:
			return nil, errTooLarge(limit)
		case errors.Is(err, io.ErrUnexpectedEOF):
			return nil, errTruncated
		case errors.Is(err, io.EOF) && len(chunks) == 1:
			return chunks[0], nil
		case errors.Is(err, io.EOF):
			return bytes.Join(chunks, nil), nil
		case err != nil:
			return nil, err
		}
	}
}

func errTooLarge(limit int) error {
	return fmt.Errorf("more than the limit of %d MiB of text: split the results over several files", limit>>20)
}
