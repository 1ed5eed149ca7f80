package cudaffi

import (
	"bytes"
	"encoding/binary"
	"fmt"
)

// completeImage returns an image whose end the driver can find. The driver is
// given no length: it reads PTX up to a NUL, and a binary as far as its header
// says, which for a file cut short is past the slice.
func completeImage(image []byte) ([]byte, error) {
	var complete bool
	switch le := binary.LittleEndian; {
	case bytes.HasPrefix(image, []byte("\x7fELF")):
		// The program and section header tables come last in a cubin.
		complete = len(image) >= 64 &&
			holds(image, le.Uint64(image[32:]), uint64(le.Uint16(image[54:]))*uint64(le.Uint16(image[56:]))) &&
			holds(image, le.Uint64(image[40:]), uint64(le.Uint16(image[58:]))*uint64(le.Uint16(image[60:])))
	case bytes.HasPrefix(image, []byte("\x50\xed\x55\xba")): // a fatbin: the size of its header, then of the rest
		complete = len(image) >= 16 && holds(image, uint64(le.Uint16(image[6:])), le.Uint64(image[8:]))
	case len(image) > 0:
		text := bytes.TrimPrefix(image, []byte("\ufeff"))
		return append(text[:len(text):len(text)], 0), nil
	}
	if !complete {
		return nil, fmt.Errorf("%w: the image of %d bytes is cut short", ErrArgument, len(image))
	}
	return image, nil
}

func holds(image []byte, offset, size uint64) bool {
	return offset <= uint64(len(image)) && size <= uint64(len(image))-offset
}
