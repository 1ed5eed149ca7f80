// Command scale times perfbot's features at three sizes, and prints a Markdown
// table. docs/performance.md explains each row.
//
//	go run ./internal/scale [-size small,usual,tenfold] [-only night,pages]
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/perfbot/perfbot/internal/githubtest"
)

// size is one column of the table.
type size struct {
	name                     string
	series, nights, findings int
	// fileBytes is the size of an imported file, and values that of one long series.
	fileBytes, values int
}

// usual is also the size at which the figures that need only one are taken.
var usual = size{"usual", 1000, 1825, 300, 10e6, 100e3}

var sizes = []size{{"small", 100, 90, 10, 1e6, 10e3}, usual, {"tenfold", 10000, 1825, 3000, 100e6, 1e6}}

// A part is a group of rows.
type part struct {
	name    string
	measure func(*trial) error
}

var parts = []part{
	{"night", (*trial).wholeNights},
	{"turns", (*trial).turns},
	{"commands", (*trial).commands},
	{"api", (*trial).api},
	{"idle", (*trial).idle},
	{"pages", (*trial).pages},
	{"disturbance", (*trial).disturbance},
	{"import", (*trial).imports},
	{"detect", (*trial).detect},
	{"disk", (*trial).year},
}

// roles are what this program does when it starts itself.
var roles = map[string]func(args []string) error{"usage": reportUsage, "idle-cases": idleCases, "load": loadPages}

// trial measures at one size, in a folder of its own.
type trial struct {
	size
	ctx                context.Context
	dir, perfbot, self string
	table              *table
	// github is set once the project has been made.
	github *githubtest.Server
}

func main() {
	var err error
	if len(os.Args) > 1 && roles[os.Args[1]] != nil {
		err = roles[os.Args[1]](os.Args[2:])
	} else {
		err = run()
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run() error {
	sizeNames := flag.String("size", "", "the `SIZES` to measure, with commas between them (default all)")
	partNames := flag.String("only", "", "the `PARTS` to measure, with commas between them (default all)")
	keep := flag.Bool("keep", false, "leave the files in place, for a profiler")
	flag.Parse()
	chosenSizes, err := choose(sizes, *sizeNames, func(s size) string { return s.name })
	if err != nil {
		return err
	}
	chosenParts, err := choose(parts, *partNames, func(p part) string { return p.name })
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	root, err := os.MkdirTemp("", "perfbot-scale-")
	if err != nil {
		return err
	}
	if *keep {
		slog.Info("keeping the files", "folder", root)
	} else {
		defer os.RemoveAll(root)
	}
	results := &table{}
	defer results.print(os.Stdout) // what was measured before a failure, too
	return measure(ctx, root, results, chosenSizes, chosenParts)
}

func choose[T any](all []T, list string, nameOf func(T) string) ([]T, error) {
	if list == "" {
		return all, nil
	}
	var names []string
	for _, item := range all {
		names = append(names, nameOf(item))
	}
	var chosen []T
	for name := range strings.SplitSeq(list, ",") {
		i := slices.Index(names, name)
		if i < 0 {
			return nil, fmt.Errorf("%q is none of %s", name, strings.Join(names, ", "))
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

func measure(ctx context.Context, root string, results *table, sizes []size, parts []part) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	perfbot := filepath.Join(root, "perfbot")
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", perfbot, "github.com/perfbot/perfbot/cmd/perfbot").CombinedOutput(); err != nil {
		return fmt.Errorf("building perfbot, which takes its checkout as the working folder: %w\n%s", err, out)
	}
	for _, size := range sizes {
		t := &trial{size: size, ctx: ctx, dir: filepath.Join(root, size.name), perfbot: perfbot, self: self, table: results}
		if err := os.Mkdir(t.dir, 0o700); err != nil {
			return err
		}
		for _, part := range parts {
			start := time.Now()
			if err := part.measure(t); err != nil {
				return fmt.Errorf("%s at the %s size: %w", part.name, size.name, err)
			}
			slog.Info("measured", "size", size.name, "part", part.name, "took", time.Since(start).Round(100*time.Millisecond))
		}
	}
	return nil
}

func (t *trial) path(name ...string) string { return filepath.Join(t.dir, filepath.Join(name...)) }

func (t *trial) write(name, text string) error {
	if err := os.MkdirAll(filepath.Dir(t.path(name)), 0o700); err != nil {
		return err
	}
	return os.WriteFile(t.path(name), []byte(text), 0o600)
}

// record fills this size's cell of a row.
func (t *trial) record(row, format string, args ...any) {
	t.table.set(row, t.name, fmt.Sprintf(format, args...))
}
