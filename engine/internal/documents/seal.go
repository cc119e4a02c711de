package documents

import (
	"context"
	"encoding/json"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/agt/agt/layering/atomicfile"
)

// sealFile lists the cache's files with their checksums. wazero checks only a part of what
// it stores, and damage to the rest would crash the child on a PDF that has nothing wrong with it.
const sealFile = "checksums.json"

// isSealed reports whether the cache holds compiled code that matches the checksums in its sealFile.
func isSealed(cache string) bool {
	if cache == "" {
		return false
	}
	data, err := os.ReadFile(filepath.Join(cache, sealFile))
	if err != nil {
		return false
	}
	var sums map[string]uint32
	if err := json.Unmarshal(data, &sums); err != nil {
		return false
	}
	for name, want := range sums {
		got, err := checksum(filepath.Join(cache, name))
		if err != nil || got != want {
			return false
		}
	}
	return len(sums) > 0
}

// seal records what the cache now holds. If that fails, the next command compiles again.
func seal(cache string) {
	sums := map[string]uint32{}
	err := fs.WalkDir(os.DirFS(cache), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			sums[name], err = checksum(filepath.Join(cache, name))
		}
		return err
	})
	if err == nil {
		data, _ := json.Marshal(sums) // A map of numbers always encodes.
		_ = atomicfile.Write(filepath.Join(cache, sealFile), data, 0o600)
	}
}

func checksum(name string) (uint32, error) {
	file, err := os.Open(name)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, file)
	return sum.Sum32(), err
}

// lockCache waits for any other process that is filling the cache, so that PDFium is compiled only once.
// It reports false if the cache cannot be locked or written.
func lockCache(ctx context.Context, cache string) (unlock func(), ok bool) {
	if cache == "" {
		return nil, false
	}
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	lock := flock.New(cache + ".lock")
	unlock = func() { _ = lock.Close() }
	locked, _ := lock.TryLockContext(ctx, 100*time.Millisecond)
	if locked && isWritable(cache) {
		return unlock, true
	}
	unlock()
	return nil, false
}

func isWritable(dir string) bool {
	file, err := os.CreateTemp(dir, "probe")
	if err != nil {
		return false
	}
	file.Close()
	return os.Remove(file.Name()) == nil
}
