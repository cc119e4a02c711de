package terminal

import (
	"os"

	"golang.org/x/sys/windows"
)

// takeKeys makes the console hand over each key as it is typed, and not show it. Ctrl-C stays a signal.
func takeKeys(in *os.File) (restore func(), err error) {
	console := windows.Handle(in.Fd())
	var before uint32
	if err := windows.GetConsoleMode(console, &before); err != nil {
		return nil, err
	}
	mode := before&^(windows.ENABLE_ECHO_INPUT|windows.ENABLE_LINE_INPUT) | windows.ENABLE_VIRTUAL_TERMINAL_INPUT
	restore = func() { _ = windows.SetConsoleMode(console, before) } // It fails only if the console is gone.
	return restore, windows.SetConsoleMode(console, mode)
}

// flushInput drops what the console holds unread.
func flushInput(in *os.File) {
	_ = windows.FlushConsoleInputBuffer(windows.Handle(in.Fd())) // It fails only if the console is gone.
}

func inForeground(*os.File) bool { return true }

// enableEscapes asks the console to obey escape sequences, and reports whether it will.
func enableEscapes(out *os.File) bool {
	console := windows.Handle(out.Fd())
	var mode uint32
	if windows.GetConsoleMode(console, &mode) != nil {
		return false
	}
	return windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}

// Windows has neither signal.

func notifyResize(chan<- os.Signal) {}

func notifyContinue(chan<- os.Signal) {}
