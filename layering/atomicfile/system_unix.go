//go:build unix

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// keepOwner gives f the owner of the file it replaces, where that is allowed:
// agt as root in a container must not take over the user's files.
func keepOwner(f *os.File, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		_ = f.Chown(int(stat.Uid), int(stat.Gid))
	}
}

// A writer holds a shared lock on the folder while its temporary file exists,
// and the lock ends with its process. So whoever can lock the folder alone
// knows that every temporary file in it is a leftover.

// alone reports whether no other write is under way in a folder. If so, it
// holds an exclusive lock, which keeps other writers waiting until announce is called.
func alone(folder *os.File) bool {
	return syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
}

// announce marks a write as under way until the folder is closed. It waits only
// briefly, because some other program may keep the folder locked.
func announce(folder *os.File) {
	for range 200 {
		err := syscall.Flock(int(folder.Fd()), syscall.LOCK_SH|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// leftoverAge is zero because the lock is proof enough.
const leftoverAge = 0
