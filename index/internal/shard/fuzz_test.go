package shard

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// FuzzTable checks that a table of any content is refused, or divided within its bounds.
func FuzzTable(f *testing.F) {
	dir := filepath.Join(f.TempDir(), "shard")
	if _, err := Write(f.Context(), dir, []Input{{Path: "a.md", Body: "# A\n\nSome text.\n"}}, 100, 0); err != nil {
		f.Fatal(err)
	}
	table, err := os.ReadFile(filepath.Join(dir, tableFile))
	if err != nil {
		f.Fatal(err)
	}
	f.Add(table, 0)
	f.Add(table[:len(table)/2], -1)
	f.Fuzz(func(t *testing.T, table []byte, dead int) {
		s := &Shard{table: slices.Clone(table)}
		if s.parse([]int{dead}) != nil {
			return
		}
		if len(s.records)+len(s.text) > len(table) || s.Live(uint32(dead)) {
			t.Errorf("%d chunks, %d bytes of records and %d bytes of text", len(s.Chunks), len(s.records), len(s.text))
		}
	})
}
