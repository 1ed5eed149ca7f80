package overhead

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/perfbot/perfbot/runner/turns"
)

const profileLength = 1500 * time.Millisecond

// writeProfile profiles the wanted cases without their twins. The number of
// blocks does not depend on how fast they run, so a slower build shows as more
// samples.
func (r *rig) writeProfile(suite turns.Suite, path string) (err error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	work, err := r.profileWork(suite)
	if err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if err := pprof.StartCPUProfile(file); err != nil {
		return err
	}
	defer pprof.StopCPUProfile()
	for _, w := range work {
		blocks := max(1, int(profileLength/time.Duration(len(work))/w.length))
		if err := repeat(w.runBlock)(blocks); err != nil {
			return err
		}
	}
	return nil
}

type profiledCase struct {
	turns.Case
	block  turns.Block
	length time.Duration
}

func (p profiledCase) runBlock() error {
	err := p.block.Run(p.Calls)
	if err == nil {
		err = p.block.Drain()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", p.Name, err)
	}
	return nil
}

// profileWork sets up and warms the wanted cases that can run on this host.
func (r *rig) profileWork(suite turns.Suite) ([]profiledCase, error) {
	wanted, err := suite.Wanted()
	if err != nil {
		return nil, err
	}
	var work []profiledCase
	for _, op := range r.operations() {
		i := slices.IndexFunc(wanted, func(c turns.Case) bool { return c.Name == op.name })
		if i < 0 {
			continue
		}
		p := profiledCase{Case: wanted[i]}
		_, p.length = r.block(op)
		if p.block, err = p.Setup(); errors.As(err, new(turns.Skip)) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", p.Name, err)
		}
		if err := p.runBlock(); err != nil {
			return nil, err
		}
		work = append(work, p)
	}
	if len(work) == 0 {
		return nil, errors.New("nothing to profile: the wanted cases are twins, or are skipped on this host")
	}
	return work, nil
}
