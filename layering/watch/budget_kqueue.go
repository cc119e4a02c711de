//go:build darwin || freebsd || openbsd || netbsd || dragonfly

package watch

import (
	"math"
	"syscall"
)

// fileBudget is half of the limit on open files: kqueue keeps every file of a watched folder open.
func fileBudget() int {
	limit := syscall.Rlimit{Cur: 256} // the default on macOS
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit)
	return int(min(limit.Cur, math.MaxInt32) / 2)
}
