package checksum

import "testing"

func BenchmarkSum(b *testing.B) {
	data := make([]byte, 1000)
	for b.Loop() {
		Sum(data)
	}
}
