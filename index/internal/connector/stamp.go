package connector

import (
	"hash/fnv"
	"io/fs"
	"time"

	"github.com/agt/agt/index/internal/disk"
)

// stamp sums up a file's metadata. It is 0 for a file written so lately that another write
// could still get the same time from the file system's clock.
func stamp(info fs.FileInfo) uint64 {
	changed, inode := identity(info)
	tick := 20 * time.Millisecond
	if changed.Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	if time.Since(changed).Abs() < tick {
		return 0
	}
	h := fnv.New64a()
	h.Write(disk.Bytes([]int64{info.Size(), info.ModTime().UnixNano(), changed.UnixNano(), int64(inode)}))
	return h.Sum64()
}
