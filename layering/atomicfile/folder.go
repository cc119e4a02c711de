package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// ReplaceFolder puts the folder fresh in the place of name, which need not
// exist. What was there ends up at fresh or at spare, for the caller to remove.
//
// Linux and macOS exchange the two in one step. Where the system or the file
// system cannot, a crash between two renames leaves the old folder at spare.
func ReplaceFolder(fresh, name, spare string) error {
	if exchange(fresh, name) != nil {
		if err := replaceInSteps(fresh, name, spare); err != nil {
			return err
		}
	}
	if parent, err := os.Open(filepath.Dir(name)); err == nil {
		_ = parent.Sync() // not every system can sync a folder
		_ = parent.Close()
	}
	return nil
}

func replaceInSteps(fresh, name, spare string) error {
	err := os.Rename(name, spare)
	if errors.Is(err, fs.ErrNotExist) {
		return os.Rename(fresh, name)
	}
	if err != nil {
		return err
	}
	if err := os.Rename(fresh, name); err != nil {
		return errors.Join(err, os.Rename(spare, name))
	}
	return nil
}
