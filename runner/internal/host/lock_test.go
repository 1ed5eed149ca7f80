package host

import (
	"os"
	"path/filepath"
	"testing"
)

func TestLockFollowsAFileThatIsDeletedDuringTheWait(t *testing.T) {
	t.Setenv("PERFBOT_LOCK", filepath.Join(t.TempDir(), "lock"))
	first, err := Lock(true, nil)
	if err != nil {
		t.Fatal(err)
	}
	second, err := Lock(true, func() {
		os.Remove(LockPath())
		first.Close()
	})
	if err != nil {
		t.Fatal(err)
	}
	defer second.Close()
	hasWaited := false
	third, err := Lock(true, func() { hasWaited = second.Close() == nil })
	if err != nil || !hasWaited {
		t.Fatalf("got %v; the third job waited for the second: %v", err, hasWaited)
	}
	third.Close()
}
