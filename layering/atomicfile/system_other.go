//go:build !unix

package atomicfile

import (
	"io/fs"
	"os"
	"time"
)

func keepOwner(*os.File, fs.FileInfo) {}

// Folders cannot be locked here, so only its age shows that a temporary file is a leftover.
const leftoverAge = time.Minute

func alone(*os.File) bool { return true }
func announce(*os.File)   {}
