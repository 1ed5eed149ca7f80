package cache

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestIdleBuildGoesThoughThereIsRoom(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	c := Cache{Dir: t.TempDir(), Bytes: 1 << 30}
	days := map[string]int{"weekly": 7, "forgotten": 9}
	for key, idle := range days {
		e, err := c.Create(key)
		check(err)
		check(c.Complete(e))
		e.Release()
		check(os.Chtimes(filepath.Join(e.folder, recordFile), time.Time{}, time.Now().AddDate(0, 0, -idle)))
	}
	check(c.Evict())
	for key := range days {
		if _, _, _, kept := c.read(key); kept != (key == "weekly") {
			t.Errorf("%s: kept is %v", key, kept)
		}
	}
}
