package entry

import "syscall"

func sendHello() error {
	_, err := syscall.Write(ControlFD, []byte{0})
	return err
}
