package schedule

import (
	"testing"
	"time"
)

func FuzzParse(f *testing.F) {
	for _, spec := range []string{"0 2 * * *", "CRON_TZ=Australia/Lord_Howe */7 1-3 29 feb mon-fri", "@every 90m", "TZ=", "@weekly"} {
		f.Add(spec, uint32(1_800_000_000))
	}
	f.Fuzz(func(t *testing.T, spec string, seconds uint32) {
		s, err := Parse(spec)
		if err != nil {
			return
		}
		// Until 2038, since 2100 has no leap day.
		now := time.Unix(int64(seconds/2), 0)
		if next := s.Next(now); !next.After(now) || s.Missed(now, next) != 1 {
			t.Errorf("after %v it fires at %v, and %d times until then", now, next, s.Missed(now, next))
		}
	})
}
