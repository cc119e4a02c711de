//go:build !race

package subprocess

import (
	"fmt"
	"os"
	"syscall"
)

// limitAddressSpace has the kernel refuse an allocation that watchHeap would
// see too late. The Go runtime reserves far more addresses than it uses, so
// the limit is relative to what is reserved now.
func limitAddressSpace(maxHeap uint64) error {
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return nil // without /proc, watchHeap is the only bound
	}
	var pages uint64
	if _, err := fmt.Sscan(string(statm), &pages); err != nil {
		return err
	}
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_AS, &limit); err != nil {
		return err
	}
	limit.Cur = min(limit.Cur, pages*uint64(os.Getpagesize())+2*maxHeap)
	return syscall.Setrlimit(syscall.RLIMIT_AS, &limit)
}
