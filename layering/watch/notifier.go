package watch

import (
	"errors"
	"syscall"

	"github.com/fsnotify/fsnotify"
)

// maxWaitingEvents is how many events may wait for a busy watcher. Beyond that, it reads everything again.
const maxWaitingEvents = 16384

// notifier is the part of fsnotify that starts and stops watches.
type notifier interface {
	Add(dir string) error
	Remove(dir string) error
}

// inbox holds what fsnotify has reported, until the watcher has time for it.
//
// The watcher must not read fsnotify's own channels. While fsnotify waits to send on one, its Add and
// Remove can block. A watcher that called them at that moment would never get to read, and both would hang.
type inbox struct {
	events chan fsnotify.Event
	// failures holds one at most, and drops further ones. No change is missed by that:
	// the one that waits makes the watcher either stop, or read everything again.
	failures chan error
}

func newInbox() inbox {
	return inbox{events: make(chan fsnotify.Event, maxWaitingEvents), failures: make(chan error, 1)}
}

// fill takes all that fsnotify sends, until it closes its channels. It never waits for the watcher.
func (in inbox) fill(events <-chan fsnotify.Event, failures <-chan error) {
	for {
		select {
		case event, open := <-events:
			if !open {
				return
			}
			in.addEvent(event)
		case err, open := <-failures:
			if !open {
				return
			}
			in.addFailure(err)
		}
	}
}

func (in inbox) addEvent(event fsnotify.Event) {
	select {
	case in.events <- event:
	default:
		in.addFailure(fsnotify.ErrEventOverflow)
	}
}

func (in inbox) addFailure(err error) {
	// When a folder moves, fsnotify ends its watch. If the folder has been deleted since,
	// Linux has ended the watch already, and answers EINVAL. No event is lost by that.
	if errors.Is(err, syscall.EINVAL) {
		return
	}
	select {
	case in.failures <- err:
	default:
	}
}
