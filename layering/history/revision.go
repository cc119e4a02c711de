package history

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// Revision identifies changes that [Repo.Status] or [Repo.Diff] returned, by
// what their files held on both sides. Those that are only staged do not count.
func Revision(changes ...Change) string {
	sum := sha256.New()
	for _, change := range changes {
		if !change.Staged {
			fmt.Fprintln(sum, change.ID, change.Change, change.Ignored, change.digest)
		}
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

// digest returns a hash of the files, both as they are in a tree and as they are on disk.
func (r Repo) digest(t *tree, files []string) string {
	sum := sha256.New()
	for _, file := range files {
		if _, onlyInIndex := t.fromIndex[file]; onlyInIndex {
			continue
		}
		committed, _ := t.find(file) // a missing file has no id
		data, err := r.Project.Read(file)
		fmt.Fprintf(sum, "%q %s %t %x\n", file, committed.id, err == nil, sha256.Sum256(data))
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}
