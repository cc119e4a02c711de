//go:build !linux && !darwin

package connector

import (
	"io/fs"
	"os"
	"time"
)

const readFlags = os.O_RDONLY

// identity has only the modification time to go by here.
func identity(info fs.FileInfo) (time.Time, uint64) { return info.ModTime(), 0 }
