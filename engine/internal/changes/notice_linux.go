package changes

import (
	"encoding/binary"
	"errors"

	"golang.org/x/sys/unix"
)

// notices tell in which folders something has happened, through inotify. Unlike a library's
// channel, the queue has every event of a write that has returned. A nil notices tells nothing.
type notices struct{ fd int }

// openNotices returns nil unless all writes below root pass through this kernel.
func openNotices(root string) *notices {
	var system unix.Statfs_t
	if unix.Statfs(root, &system) != nil {
		return nil
	}
	switch uint32(system.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC:
	default:
		return nil
	}
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	return &notices{fd}
}

// watch returns the number by which a folder is known, or 0 if it cannot be watched.
func (n *notices) watch(dir string) int32 {
	if n == nil {
		return 0
	}
	const events = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE
	number, _ := unix.InotifyAddWatch(n.fd, dir, events|unix.IN_MOVE_SELF|unix.IN_DONT_FOLLOW)
	return int32(max(number, 0))
}

// take returns the folders in which something has happened since the last take, or nil if that could be any.
func (n *notices) take() map[int32]bool {
	if n == nil {
		return nil
	}
	stirred := map[int32]bool{}
	complete := true
	buffer := make([]byte, 64<<10)
	for {
		size, err := unix.Read(n.fd, buffer)
		if errors.Is(err, unix.EAGAIN) && complete {
			return stirred
		} else if err != nil {
			return nil
		}
		for event := buffer[:size]; len(event) > 0; {
			stirred[int32(binary.NativeEndian.Uint32(event))] = true
			// A folder that moves takes the watches below it to other paths.
			if mask := binary.NativeEndian.Uint32(event[4:]); mask&(unix.IN_Q_OVERFLOW|unix.IN_MOVE_SELF) != 0 {
				complete = false
			}
			event = event[unix.SizeofInotifyEvent+binary.NativeEndian.Uint32(event[12:]):]
		}
	}
}

func (n *notices) close() {
	if n != nil {
		_ = unix.Close(n.fd)
	}
}
