package job

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/perfbot/perfbot/runner/internal/harness"
)

// relink makes the layouts that the pairs need, in parallel. If a relink fails,
// as it may on a Slurm node without a linker, the pairs keep the builds' own
// layout and are marked as fixed.
func (m *measurementJob) relink(pairs []Pair) (removeLayouts func(), err error) {
	builds := map[Build]bool{}
	for _, pair := range pairs {
		for _, build := range pair.getBuilds() {
			if build.NeedsRelink {
				builds[*build] = true
			}
		}
	}
	removeLayouts = func() {
		for build := range builds {
			_ = build.removeDirectory(getLayoutDirectory(build)) // a leftover is evicted with the build
		}
	}
	if len(builds) == 0 {
		return removeLayouts, nil
	}
	files, err := m.share(m.names)
	if err != nil {
		return removeLayouts, err
	}
	var group errgroup.Group
	group.SetLimit(len(m.CPUs))
	for build := range builds {
		c := m.command(&build, m.Suite.BuildTimeout, files.variables...)
		group.Go(func() error {
			if err := build.createDirectory(getLayoutDirectory(build)); err != nil {
				return err
			}
			return c.run("the relink", harness.GetCommand(harness.StepRelink), nil, files.paths...)
		})
	}
	err = group.Wait()
	if failure, ok := errors.AsType[*Failure](err); ok {
		m.send(Event{Log: fmt.Sprintf("--- %s, so these pairs keep one layout", failure.Cause)})
		for i := range pairs {
			pairs[i].FixedLayout = true
			for _, build := range pairs[i].getBuilds() {
				build.Layout, build.NeedsRelink = 0, false
			}
		}
		return removeLayouts, nil
	}
	return removeLayouts, err
}

func getLayoutDirectory(b Build) string {
	return filepath.Join(harness.LayoutsDirectory, strconv.Itoa(b.Layout))
}

// createDirectory makes an empty directory at a path relative to the checkout.
func (b Build) createDirectory(path string) error {
	return b.withRoot(func(root *os.Root) error {
		path := filepath.Join(checkoutDirectory, path)
		return errors.Join(root.RemoveAll(path), root.MkdirAll(path, 0o755))
	})
}

func (b Build) removeDirectory(path string) error {
	return b.withRoot(func(root *os.Root) error { return root.RemoveAll(filepath.Join(checkoutDirectory, path)) })
}

// withRoot keeps the watched repository's symbolic links from leading the job,
// which is outside the sandbox, out of the build.
func (b Build) withRoot(use func(*os.Root) error) error {
	root, err := os.OpenRoot(b.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return use(root)
}
