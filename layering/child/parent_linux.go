package child

import "syscall"

// signalWithParent has the kernel signal the child when we die. That covers
// the moment before its guard runs, and systems with no shell.
func signalWithParent(attr *syscall.SysProcAttr, signal syscall.Signal) { attr.Pdeathsig = signal }
