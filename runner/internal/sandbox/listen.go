package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// ListenSubcommand is the first argument of the process that opens the proxy's
// port inside a sandbox. The program must then call [ListenMain].
const ListenSubcommand = "sandbox-listen"

const (
	// proxyAddress is in the sandbox's own network namespace, where every port is free.
	proxyAddress = "127.0.0.1:3128"
	// socketFD is the sandbox's end of the socket pair, which follows --info-fd.
	socketFD = 4
)

var proxyVariables = []string{
	"http_proxy=http://" + proxyAddress, "https_proxy=http://" + proxyAddress, "no_proxy=localhost,127.0.0.1,::1",
	"HTTP_PROXY=http://" + proxyAddress, "HTTPS_PROXY=http://" + proxyAddress, "NO_PROXY=localhost,127.0.0.1,::1",
}

// ListenMain listens on proxyAddress, passes the socket out to the job, and
// executes argv. It returns an exit status only if that fails.
func ListenMain(argv []string) int {
	err := sendListener()
	if err == nil {
		err = unix.Exec(argv[0], argv, nil)
	}
	fmt.Fprintln(os.Stderr, ErrorPrefix+"open the proxy's port:", err)
	return 1
}

func sendListener() error {
	defer unix.Close(socketFD)
	listener, err := net.Listen("tcp", proxyAddress)
	if err != nil {
		return err
	}
	defer listener.Close()
	file, err := listener.(*net.TCPListener).File()
	if err != nil {
		return err
	}
	defer file.Close()
	return unix.Sendmsg(socketFD, []byte{0}, unix.UnixRights(int(file.Fd())), nil, 0)
}

func receiveListener(socket *os.File) (net.Listener, error) {
	defer socket.Close()
	control := make([]byte, unix.CmsgSpace(4))
	_, length, _, _, err := unix.Recvmsg(int(socket.Fd()), make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return nil, err
	}
	messages, _ := unix.ParseSocketControlMessage(control[:length])
	if len(messages) != 1 {
		return nil, errors.New("the sandbox ended before it sent its listening socket")
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fds[0]), proxyAddress)
	defer file.Close()
	return net.FileListener(file)
}
