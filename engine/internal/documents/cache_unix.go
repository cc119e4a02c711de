//go:build unix

package documents

import (
	"io/fs"
	"os"
	"syscall"
)

// isPrivate reports whether only this user can change a folder.
func isPrivate(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid() && info.Mode().Perm()&0o022 == 0
}
