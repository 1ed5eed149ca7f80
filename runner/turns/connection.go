package turns

// The Go adapter compiles this file and wire.go into package testing, so they
// must not import that package or anything outside the standard library.

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"unsafe"
)

// protocolConnection is a program's side of the protocol. It keeps its first error.
type protocolConnection struct {
	socket  *os.File
	decoder *json.Decoder
	encoder *json.Encoder
	err     error
}

// connectToPerfbot opens a blocking socket and sends hello. The kernel then wakes
// the measuring thread itself, where package net would wake a poller first.
func connectToPerfbot(path string, hello Hello) (*protocolConnection, error) {
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err == nil {
		if err = syscall.Connect(fd, &syscall.SockaddrUnix{Name: path}); err != nil {
			syscall.Close(fd)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("connect to $%s (%s): %w", SocketVariable, path, err)
	}
	socket := os.NewFile(uintptr(fd), path)
	c := &protocolConnection{socket: socket, decoder: json.NewDecoder(socket), encoder: json.NewEncoder(socket)}
	c.err = c.encoder.Encode(hello)
	return c, nil
}

// receive returns the next request; ok is false once the connection has ended.
func (c *protocolConnection) receive() (request Request, ok bool) {
	if c.err == nil {
		c.err = c.decoder.Decode(&request)
	}
	return request, c.err == nil
}

func (c *protocolConnection) send(reply Reply) {
	if c.err == nil {
		c.err = c.encoder.Encode(reply)
	}
}

// close returns the connection's error, unless perfbot only closed it.
func (c *protocolConnection) close() error {
	c.socket.Close()
	if errors.Is(c.err, io.EOF) || errors.Is(c.err, syscall.EPIPE) || errors.Is(c.err, syscall.ECONNRESET) {
		return nil
	}
	return c.err
}

// affinityMask has a bit for each CPU, of which Linux has at most 8192.
type affinityMask [128]uint64

// pinThread confines a thread, or the calling one if threadID is 0, to cpu.
func pinThread(threadID, cpu int) error {
	var mask affinityMask
	if cpu < 0 || cpu >= 64*len(mask) {
		return syscall.EINVAL
	}
	mask[cpu/64] = 1 << (cpu % 64)
	return mask.passTo(syscall.SYS_SCHED_SETAFFINITY, threadID)
}

// passTo calls sched_getaffinity or sched_setaffinity with the mask.
func (mask *affinityMask) passTo(systemCall uintptr, threadID int) error {
	if _, _, errno := syscall.RawSyscall(systemCall, uintptr(threadID), unsafe.Sizeof(*mask), uintptr(unsafe.Pointer(mask))); errno != 0 {
		return errno
	}
	return nil
}
