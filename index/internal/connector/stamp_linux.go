package connector

import (
	"io/fs"
	"syscall"
	"time"
)

// readFlags keep a named pipe from blocking the open.
const readFlags = syscall.O_RDONLY | syscall.O_NONBLOCK

// identity returns a file's status change time, which no program can set back, and its inode.
func identity(info fs.FileInfo) (time.Time, uint64) {
	st := info.Sys().(*syscall.Stat_t)
	return time.Unix(st.Ctim.Unix()), st.Ino
}
