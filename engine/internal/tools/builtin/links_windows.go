package builtin

import (
	"io/fs"
	"os"
	"syscall"
)

// otherNames counts the hard links to a file, beyond the name that it was found by.
func otherNames(abs string, _ fs.FileInfo) int {
	f, err := os.Open(abs)
	if err != nil {
		return 0
	}
	defer f.Close()
	var info syscall.ByHandleFileInformation
	if syscall.GetFileInformationByHandle(syscall.Handle(f.Fd()), &info) != nil {
		return 0
	}
	return max(int(info.NumberOfLinks)-1, 0)
}
