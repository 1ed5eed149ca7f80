package steady

import (
	"hash/adler32"
	"testing"
)

func BenchmarkSteady(b *testing.B) {
	data := make([]byte, 1000)
	for b.Loop() {
		adler32.Checksum(data)
	}
}
