package entry

import "syscall"

// sendHello listens in the sandbox's own network, and hands the listener to agt.
// So the proxy needs no process inside, and no port or socket outside.
func sendHello() error {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	if err := syscall.Bind(fd, loopback(0)); err != nil {
		return err
	}
	if err := syscall.Listen(fd, syscall.SOMAXCONN); err != nil {
		return err
	}
	return syscall.Sendmsg(ControlFD, []byte{0}, syscall.UnixRights(fd), nil, 0)
}
