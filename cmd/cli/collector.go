package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// putOffCollection lets the heap grow to about 20 MB before the next garbage collection, after which the
// usual pace returns. It is for a command that begins by loading much into a small heap: Go would collect
// at each doubling from 4 MB, and free little. Call it at most once in a process.
func putOffCollection() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(500)
	// The next collection frees this, which is too large to share its memory with anything else.
	sentinel := new([64]byte)
	runtime.AddCleanup(sentinel, func(percent int) { debug.SetGCPercent(percent) }, usual)
}
