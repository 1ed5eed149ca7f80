package isolation

import (
	"os/exec"
	"testing"
)

// BenchmarkStart compares starting a shell from a confined thread with starting it directly.
func BenchmarkStart(b *testing.B) {
	policy := Policy{Hidden: []string{b.TempDir()}}.Resolve()
	measureStart := func(b *testing.B, start func(*exec.Cmd) error) {
		for b.Loop() {
			cmd := exec.Command("/bin/sh", "-c", ":")
			if err := start(cmd); err != nil || cmd.Wait() != nil {
				b.Fatal("the shell failed: ", err)
			}
		}
	}
	b.Run("direct", func(b *testing.B) { measureStart(b, (*exec.Cmd).Start) })
	for method, hide := range map[Method]func() error{
		MountNamespace: func() error { return hideWithMounts(policy) },
		Landlock:       func() error { return hideWithLandlock(policy, func() error { return nil }) },
	} {
		b.Run(string(method), func(b *testing.B) {
			thread, err := startThread(method, hide)
			if err != nil {
				b.Skip(err)
			}
			measureStart(b, thread.Start)
		})
	}
}
