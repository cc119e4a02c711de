//go:build unix

package terminal

import (
	"os"
	"os/signal"

	"golang.org/x/sys/unix"
)

// takeKeys makes the terminal hand over each key as it is typed, and not show it. Ctrl-C and Ctrl-Z stay signals.
func takeKeys(in *os.File) (restore func(), err error) {
	fd := int(in.Fd())
	before, err := unix.IoctlGetTermios(fd, getMode)
	if err != nil {
		return nil, err
	}
	mode := *before
	mode.Lflag &^= unix.ECHO | unix.ICANON | unix.IEXTEN
	mode.Iflag &^= unix.ICRNL
	mode.Cc[unix.VMIN] = 1
	mode.Cc[unix.VTIME] = 0
	restore = func() {
		if inForeground(in) {
			_ = unix.IoctlSetTermios(fd, setMode, before) // It fails only if the terminal is gone.
		}
	}
	return restore, unix.IoctlSetTermios(fd, setMode, &mode)
}

// flushInput drops what the terminal holds unread, a line that is half typed included.
func flushInput(in *os.File) {
	mode, err := unix.IoctlGetTermios(int(in.Fd()), getMode)
	if err == nil {
		_ = unix.IoctlSetTermios(int(in.Fd()), setModeAndFlush, mode) // It fails only if the terminal is gone.
	}
}

// inForeground is false for a job that a shell runs in the background, which must leave the terminal alone.
func inForeground(file *os.File) bool {
	owner, err := unix.IoctlGetInt(int(file.Fd()), unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0)
	return err != nil || owner == own
}

func enableEscapes(*os.File) bool { return true }

func notifyResize(c chan<- os.Signal) { signal.Notify(c, unix.SIGWINCH) }

func notifyContinue(c chan<- os.Signal) { signal.Notify(c, unix.SIGCONT) }
