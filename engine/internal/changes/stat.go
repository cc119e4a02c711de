package changes

import (
	"io/fs"
	"time"
)

// stamp is different after any write to a file, or to a folder's list of names.
// The zero value stands for "unknown", and matches no file.
type stamp struct {
	// Changed is the time of the last change of any sort, which no program can set.
	Changed, Written int64
	Size             int64
	Inode            uint64
}

// status is what the system says of a path.
type status struct {
	kind  kind
	mode  fs.FileMode
	stamp stamp
}

// settledBy returns the stamp if any write from now on is sure to alter it, and otherwise the zero stamp.
// A file system's clock moves in ticks, and two writes within one tick can leave the same stamp.
func (s stamp) settledBy(now time.Time) stamp {
	tick := 20 * time.Millisecond
	if s.Changed%int64(time.Millisecond) == 0 {
		tick = coarsestTick
	}
	if s.Changed > now.Add(-tick).UnixNano() {
		return stamp{}
	}
	return s
}

const coarsestTick = 2 * time.Second
