package schedule

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func mustParse(t rapid.TB, spec string) Schedule {
	t.Helper()
	s, err := Parse(spec)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func at(text string) time.Time {
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil {
		panic(err)
	}
	return parsed
}

func TestNext(t *testing.T) {
	for _, c := range []struct{ spec, after, want string }{
		{"0 2 * * *", "2027-01-01T02:00:00+09:00", "2027-01-01T02:00:00Z"},
		{"0 2 * * *", "2027-01-01T02:00:00Z", "2027-01-02T02:00:00Z"},
		{" TZ=Asia/Tokyo\t0\t2 * * MON ", "2027-01-01T00:00:00Z", "2027-01-04T02:00:00+09:00"},
		{"@Daily", "2027-01-01T05:00:00Z", "2027-01-02T00:00:00Z"},
		{"0 0 29 2 *", "2027-01-01T00:00:00Z", "2028-02-29T00:00:00Z"},
		{"@every 1s", "2027-01-01T00:00:00.5Z", "2027-01-01T00:00:01Z"},
		{"CRON_TZ=Europe/Berlin @every 24h", "2027-03-27T12:00:00Z", "2027-03-28T12:00:00Z"},
		{"CRON_TZ=Europe/Berlin 30 2 * * *", "2027-03-27T12:00:00Z", "2027-03-28T03:00:00+02:00"},
		{"CRON_TZ=Europe/Berlin 30 2 * * *", "2027-10-30T12:00:00Z", "2027-10-31T02:30:00+02:00"},
		{"CRON_TZ=Europe/Berlin 30 2 * * *", "2027-10-31T02:10:00+01:00", "2027-11-01T02:30:00+01:00"},
		{"CRON_TZ=Pacific/Apia 0 2 * * *", "2011-12-29T12:00:00-10:00", "2011-12-31T00:00:00+14:00"},
	} {
		if got := mustParse(t, c.spec).Next(at(c.after)); !got.Equal(at(c.want)) {
			t.Errorf("%q after %s fires at %s, want %s", c.spec, c.after, got, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for spec, want := range map[string]string{
		"":                       "minute, hour",
		"CRON_TZ=UTC":            "minute, hour",
		"TZ=":                    "time zone",
		"CRON_TZ=Mars 0 2 * * *": "time zone",
		"0 0 2 * * *":            "5 fields",
		"0 2 * * 7":              "0-6",
		"@nightly":               "minute, hour",
		"0 0 30 2 *":             "never fires",
		"0 , * * *":              "never fires",
		"*/90 * * * *":           "@every 90m",
		"@every 0s":              "a second or more",
		"@every -1h":             "a second or more",
	} {
		if _, err := Parse(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, want an error with %q", spec, err, want)
		}
	}
}

func TestDailyScheduleFiresOnceADay(t *testing.T) {
	zones := []string{"UTC", "America/New_York", "Europe/Berlin", "Europe/Helsinki", "Europe/Dublin", "America/Santiago",
		"America/Havana", "Australia/Lord_Howe", "Pacific/Chatham", "Antarctica/Troll", "Africa/Casablanca", "America/Nuuk"}
	rapid.Check(t, func(t *rapid.T) {
		hour, minute := rapid.SampledFrom([]int{0, 1, 2, 3, 4, 23}).Draw(t, "hour"), rapid.IntRange(0, 59).Draw(t, "minute")
		year := rapid.IntRange(2025, 2060).Draw(t, "year")
		s := mustParse(t, fmt.Sprintf("CRON_TZ=%s %d %d * * *", rapid.SampledFrom(zones).Draw(t, "zone"), minute, hour))
		last := time.Date(year, 1, 1, 0, 0, 0, 0, s.zone).Add(-time.Second)
		for day := 1; day <= 366; day++ {
			due, got := time.Date(year, 1, day, hour, minute, 0, 0, time.UTC), s.Next(last)
			if s.wallClock(got).Before(due) || !s.wallClock(got.Add(-time.Second)).Before(due) {
				t.Fatalf("the run due at %s on the wall clock came at %s", due, got)
			}
			if restart := got.Add(-min(got.Sub(last), time.Duration(day)*time.Minute)); !s.Next(restart).Equal(got) {
				t.Fatalf("a restart at %s moved the run from %s to %s", restart, got, s.Next(restart))
			}
			if again := s.Next(got.Add(30 * time.Minute)); again.Sub(got) < 21*time.Hour {
				t.Fatalf("ran at %s and again at %s", got, again)
			}
			last = got
		}
	})
}

func TestAnyInputFailsOrFires(t *testing.T) {
	field := rapid.OneOf(rapid.String(), rapid.StringMatching(`[0-9*,/?-]{1,4}`), rapid.SampledFrom([]string{
		"TZ=", "CRON_TZ=UTC", "tz=Europe/Berlin", "@every", "@daily", "1h", "*", "1", "*/99999999999999999999"}))
	rapid.Check(t, func(t *rapid.T) {
		for range 50 {
			spec := strings.Join(rapid.SliceOfN(field, 0, 6).Draw(t, "fields"), rapid.SampledFrom([]string{" ", "\t", ""}).Draw(t, "gap"))
			now := at("2027-01-01T00:00:00Z")
			if s, err := Parse(spec); err == nil && !s.Next(now).After(now) {
				t.Fatalf("%q parses but never fires", spec)
			}
		}
	})
}

func TestMissed(t *testing.T) {
	now := at("2027-04-01T02:00:00Z")
	for _, c := range []struct {
		spec  string
		since time.Time
		want  int
	}{
		{"0 2 * * *", now, 0},
		{"0 2 * * *", now.Add(time.Hour), 0},
		{"0 2 * * *", now.Add(-time.Second), 1},
		{"0 2 * * *", now.AddDate(0, 0, -3), 3},
		{"CRON_TZ=Europe/Berlin 30 2 * * *", now.AddDate(-1, 0, 0), 365},
		{"@every 1s", now.Add(-time.Minute), 60},
		{"@every 1s", time.Time{}, MaxMissed},
		{"* * * * *", time.Unix(0, 0), MaxMissed},
	} {
		if got := mustParse(t, c.spec).Missed(c.since, now); got != c.want {
			t.Errorf("%q missed %d since %s, want %d", c.spec, got, c.since, c.want)
		}
	}
}
