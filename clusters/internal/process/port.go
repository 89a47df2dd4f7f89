package process

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"
)

// Loopback is the only address that anything listens on.
const Loopback = "127.0.0.1"

// Port reserves a loopback port for a component to listen on. On Linux a socket that is bound
// and not listening keeps the port from everyone who asks the kernel for a free one, yet lets
// the component bind it, so two runs cannot pick the same.
func (g *Group) Port() (int, error) {
	syscall.ForkLock.RLock()
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fd)
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return 0, fmt.Errorf("cannot reserve a loopback port: %w", err)
	}
	socket := os.NewFile(uintptr(fd), "port")
	port, err := bindLoopback(fd)
	if err != nil {
		return 0, errors.Join(fmt.Errorf("cannot reserve a loopback port: %w", err), socket.Close())
	}
	g.reserved.Store(port, true)
	if runtime.GOOS != "linux" {
		return port, socket.Close()
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.ports = append(g.ports, socket)
	return port, nil
}

// Reserved reports whether [Group.Port] has given out the port.
func (g *Group) Reserved(port int) bool {
	_, ok := g.reserved.Load(port)
	return ok
}

func bindLoopback(fd int) (int, error) {
	if err := syscall.Bind(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}); err != nil {
		return 0, err
	}
	if err := syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1); err != nil {
		return 0, err
	}
	address, err := syscall.Getsockname(fd)
	if err != nil {
		return 0, err
	}
	return address.(*syscall.SockaddrInet4).Port, nil
}
