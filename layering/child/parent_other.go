//go:build unix && !linux

package child

import "syscall"

func signalWithParent(*syscall.SysProcAttr, syscall.Signal) {}
