// Package checksum is a sample library.
package checksum

const rounds = 1

// Sum hashes data.
func Sum(data []byte) (sum uint32) {
	for range rounds {
		for _, b := range data {
			sum = sum*31 + uint32(b)
		}
	}
	return sum
}
