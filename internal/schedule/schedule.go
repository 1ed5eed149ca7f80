package schedule

import (
	"errors"
	"fmt"
	"sort"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Containers often have no zone database.

	"github.com/robfig/cron/v3"
)

// MaxMissed is where Missed stops counting.
const MaxMissed = 10000

// Schedule is a parsed cron expression. Each time that it names on the wall
// clock fires once: a repeated one the first time round, and a skipped one as
// the clock jumps over it.
type Schedule struct {
	// times works on wall-clock readings, which are written as UTC times.
	times cron.Schedule
	zone  *time.Location
}

var _ cron.Schedule = Schedule{}

// Parse reads five cron fields, a descriptor such as "@daily", or "@every 6h".
// Times are UTC unless spec starts with CRON_TZ=ZONE.
func Parse(spec string) (Schedule, error) {
	s, err := parse(strings.Fields(spec))
	if err != nil {
		return Schedule{}, fmt.Errorf("%q is not a usable schedule: %w", spec, err)
	}
	return s, nil
}

func parse(fields []string) (Schedule, error) {
	zone, fields, err := cutZone(fields)
	if err != nil {
		return Schedule{}, err
	}
	if len(fields) == 2 && strings.EqualFold(fields[0], "@every") {
		delay, err := time.ParseDuration(fields[1])
		if err != nil || delay < time.Second {
			return Schedule{}, errors.New(`@every needs a second or more, such as "@every 6h"`)
		}
		return Schedule{cron.Every(delay), time.UTC}, nil
	}
	times, err := cron.ParseStandard("CRON_TZ=UTC " + strings.ToLower(strings.Join(fields, " ")))
	if err != nil {
		return Schedule{}, fmt.Errorf(`%w; write minute, hour, day, month and weekday (0-6), as in "0 2 * * *"`, err)
	}
	if err := checkSteps(fields); err != nil {
		return Schedule{}, err
	}
	// Next looks five years ahead, which here includes a leap day.
	if times.Next(time.Unix(0, 0)).IsZero() {
		return Schedule{}, errors.New("it never fires, since no date matches it")
	}
	return Schedule{times, zone}, nil
}

func cutZone(fields []string) (*time.Location, []string, error) {
	if len(fields) == 0 {
		return time.UTC, nil, nil
	}
	prefix, name, _ := strings.Cut(fields[0], "=")
	if !strings.EqualFold(prefix, "CRON_TZ") && !strings.EqualFold(prefix, "TZ") {
		return time.UTC, fields, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" {
		return nil, nil, fmt.Errorf("unknown time zone %q; write one such as CRON_TZ=Europe/Berlin", name)
	}
	return zone, fields[1:], nil
}

// checkSteps refuses steps such as */90 minutes, which cron takes as hourly.
func checkSteps(fields []string) error {
	spans := []int{60, 24, 31, 12, 7}
	for i, field := range fields[:min(len(fields), len(spans))] {
		for part := range strings.SplitSeq(field, ",") {
			_, text, _ := strings.Cut(part, "/")
			if step, _ := strconv.Atoi(text); step > spans[i] {
				return fmt.Errorf(`the step in %q is longer than its field; write an interval such as "@every 90m"`, part)
			}
		}
	}
	return nil
}

// Next returns the first firing after the given time, in that time's location.
func (s Schedule) Next(after time.Time) time.Time {
	// While an hour repeats, some readings still ahead have already fired.
	for wall := s.times.Next(s.wallClock(after)); !wall.IsZero(); wall = s.times.Next(wall) {
		if at := s.firstReaching(wall); at.After(after) {
			return at.In(after.Location())
		}
	}
	return time.Time{}
}

// Missed counts the firings in (since, now], up to MaxMissed.
func (s Schedule) Missed(since, now time.Time) int {
	count := 0
	for at := s.Next(since); !at.IsZero() && !at.After(now) && count < MaxMissed; at = s.Next(at) {
		count++
	}
	return count
}

func (s Schedule) offset(at time.Time) time.Duration {
	_, seconds := at.In(s.zone).Zone()
	return time.Duration(seconds) * time.Second
}

func (s Schedule) wallClock(at time.Time) time.Time {
	return at.Add(s.offset(at)).UTC()
}

// firstReaching returns the first instant at which the clock reads wall or later.
func (s Schedule) firstReaching(wall time.Time) time.Time {
	before, after := s.offset(wall.Add(-24*time.Hour)), s.offset(wall.Add(24*time.Hour))
	earliest := wall.Add(-max(before, after))
	plus := func(seconds int) time.Time { return earliest.Add(time.Duration(seconds) * time.Second) }
	reached := func(seconds int) bool { return !s.wallClock(plus(seconds)).Before(wall) }
	if reached(0) {
		return earliest
	}
	return plus(sort.Search(int((after-before).Abs()/time.Second), reached))
}
