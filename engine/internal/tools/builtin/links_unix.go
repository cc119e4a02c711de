//go:build unix

package builtin

import (
	"io/fs"
	"syscall"
)

// otherNames counts the hard links to a file, beyond the name that it was found by.
func otherNames(_ string, info fs.FileInfo) int {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return 0
	}
	return max(int(stat.Nlink)-1, 0)
}
