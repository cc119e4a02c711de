package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

func tempName() string { return ".agt-" + rand.Text()[:10] + ".tmp" }

func isTempName(name string) bool {
	rest, hasPrefix := strings.CutPrefix(name, ".agt-")
	random, hasSuffix := strings.CutSuffix(rest, ".tmp")
	return hasPrefix && hasSuffix && len(random) >= 10 && strings.Trim(random, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") == ""
}

// writeTemp writes the file that is to replace name.
func writeTemp(root *os.Root, folder *os.File, temp, name string, data []byte, perm fs.FileMode) error {
	old, err := root.Stat(name)
	replaces := err == nil
	if replaces {
		perm = old.Mode().Perm()
	}
	fill := func(f *os.File) error {
		if replaces {
			keepOwner(f, old)
			_ = f.Chmod(perm) // undoes the umask, where the file system has permissions
		}
		if _, err := f.Write(data); err != nil {
			return err
		}
		return f.Sync() // on macOS, Go asks for F_FULLFSYNC
	}
	err = writeUnnamed(folder, filepath.Base(temp), perm, fill)
	if !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	f, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	return errors.Join(fill(f), f.Close())
}

// removeLeftovers removes the temporary files of writers that were killed.
func removeLeftovers(root *os.Root, folder *os.File, dir string) {
	names, _ := folder.Readdirnames(0) // what cannot be listed stays
	for _, name := range names {
		if !isTempName(name) {
			continue
		}
		file := filepath.Join(dir, name)
		info, err := root.Lstat(file)
		if err == nil && info.Mode().IsRegular() && time.Since(info.ModTime()).Abs() >= leftoverAge {
			_ = root.Remove(file)
		}
	}
}
