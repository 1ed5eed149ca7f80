package formats

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
)

// ReadFresh is Read for a file, and its errors name the file. An asv result
// takes its units from the benchmarks.json beside it or one folder up.
func ReadFresh(path string) ([]bench.Output, error) {
	return readFile(path, newNeighbours(filepath.Dir(path)), false)
}

// ReadFile is ReadFresh for past results. Their date gives them their place in
// the history, so one that cannot be read is an error.
//
// A folder stands for the JSON files in it and in the folders directly below,
// which is how asv and pytest-benchmark keep their history.
func ReadFile(path string) ([]bench.Output, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return readFile(path, newNeighbours(filepath.Dir(path)), true)
	}
	outputs, err := readFolder(path, 1)
	if err != nil {
		return nil, err
	}
	if len(outputs) == 0 {
		return nil, fmt.Errorf("%s: %w: name the folder that holds the JSON files, such as .asv/results", path, ErrNoResults)
	}
	sortByTime(outputs)
	return outputs, nil
}

func readFile(path string, near *neighbours, history bool) ([]bench.Output, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > maxBytes {
		return nil, fmt.Errorf("%s: %w", path, errTooLarge(maxBytes))
	}
	outputs, err := read(file, info.Size(), near, history)
	if errors.Is(err, errUnknownFormat) && describesASV(path) {
		err = fmt.Errorf("%w: this file only describes asv's results; name their whole folder", ErrNoResults)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return outputs, nil
}

func readFolder(folder string, levelsBelow int) ([]bench.Output, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	near := newNeighbours(folder)
	var outputs []bench.Output
	for _, entry := range entries {
		var more []bench.Output
		switch path := filepath.Join(folder, entry.Name()); {
		case strings.HasPrefix(entry.Name(), "."):
		case strings.HasSuffix(strings.TrimSuffix(strings.ToLower(path), ".gz"), ".json"):
			more, err = readFile(path, near, true)
			// asv writes an empty result for a commit that did not build.
			if errors.Is(err, errEmpty) {
				more, err = []bench.Output{{Missing: []bench.Missing{{Name: path, Reason: "the file holds no benchmark"}}}}, nil
			} else if errors.Is(err, ErrNoResults) && describesASV(path) {
				err = nil
			}
		case levelsBelow > 0 && isFolder(path):
			more, err = readFolder(path, levelsBelow-1)
		}
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, more...)
	}
	return outputs, nil
}

// isFolder follows symbolic links.
func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// decodeFirst decodes the first of the files that exists, if any does.
func decodeFirst(into any, paths ...string) error {
	for _, path := range paths {
		// Nobody named this file, so a benchmark's link or pipe is not followed.
		if info, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err == nil && !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a plain file: put a copy in its place", path)
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		text, err := readText(file, 0)
		file.Close()
		if err == nil {
			doc, _, _ := scanDocument(text)
			doc.quoteNonFinite()
			err = json.Unmarshal(text, into)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	}
	return nil
}
