package journal

import (
	"path/filepath"
	"testing"
)

func TestEachWriteIsSyncedAsAsked(t *testing.T) {
	j, err := OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "journal"))
	if err != nil {
		t.Fatal(err)
	}
	defer j.Close()
	const normal, full = 1, 2
	levels := map[access]int64{write: normal, writeSynced: full}
	for _, modes := range [][]access{{write, writeSynced, writeSynced, write, write, writeSynced}, {writeSynced, write}} {
		for i, mode := range modes {
			var level int64
			err := j.driver.transact(t.Context(), mode, func(t tx) error {
				return t.query(`SELECT * FROM pragma_synchronous`, nil, []any{&level}, nil)
			})
			if err != nil || level != levels[mode] {
				t.Fatalf("write %d of %v has synchronous = %d, want %d (%v)", i, modes, level, levels[mode], err)
			}
		}
		j.driver.(*sqliteDriver).disconnect() // The next write connects again.
	}
}
