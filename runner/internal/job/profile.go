package job

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/internal/proc"
	"github.com/perfbot/perfbot/runner/internal/stacks"
)

func (j *job) profile() (*bench.ProfileDiff, error) {
	files, err := j.share(j.names)
	if err != nil {
		return nil, err
	}
	before, err := j.profileSide(j.Profile.Base, "base.profile", files)
	if err != nil {
		return nil, err
	}
	after, err := j.profileSide(j.Profile.Head, "head.profile", files)
	if err != nil {
		return nil, err
	}
	return stacks.Diff(before, after), nil
}

func (j *job) profileSide(b *Build, name string, files shared) (stacks.Profile, error) {
	path := filepath.Join(j.scratch, name)
	c := j.command(b, j.Suite.Timeout, append(files.variables, "PERFBOT_PROFILE="+path)...)
	var stdout proc.Capture
	if err := c.run("the `profile` command", j.Suite.Profile, &stdout); err != nil {
		return nil, err
	}
	source := stdout.Reader()
	if j.policy.IsHidden(path) {
		return nil, c.fail(errors.New("the `profile` command linked $PERFBOT_PROFILE to a file that is hidden from it"))
	}
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		source = file
	}
	profile, err := stacks.Read(source)
	if err != nil {
		return nil, c.fail(fmt.Errorf("the `profile` command wrote %w", err))
	}
	return profile, nil
}
