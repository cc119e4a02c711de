//go:build unix

package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantOnly checks a file's text, and that nothing lies beside it.
func wantOnly(t *testing.T, file, text string) {
	t.Helper()
	data, _ := os.ReadFile(file)
	entries, _ := os.ReadDir(filepath.Dir(file))
	if string(data) != text || len(entries) != 1 {
		t.Errorf("got %q among %v, want %q alone", data, entries, text)
	}
}

func TestWriteKeepsLinksAndPermissions(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "new", "folder", "file")
	must(t, Write(file, []byte("first"), 0o600))
	if info, _ := os.Stat(filepath.Dir(file)); info.Mode().Perm() != 0o700 {
		t.Errorf("a private file's folder has mode %v", info.Mode())
	}
	link := filepath.Join(dir, "link")
	must(t, os.Symlink(file, link))
	must(t, os.Chmod(file, 0o776))
	must(t, Write(link, []byte("second"), 0o600))
	wantOnly(t, file, "second")
	if info, _ := os.Stat(file); info.Mode().Perm() != 0o776 {
		t.Errorf("the mode became %v", info.Mode())
	}
}

func TestARefusedWriteLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "file")
	must(t, Write(file, []byte("old"), 0o600))
	root, err := os.OpenRoot(dir)
	must(t, err)
	defer root.Close()
	refusal := errors.New("no")
	err = WriteIn(root, "file", []byte("new"), 0o600, func(string) error { return refusal })
	if !errors.Is(err, refusal) {
		t.Errorf("got %v", err)
	}
	wantOnly(t, file, "old")
}

func TestTheNextWriteRemovesALeftover(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "file")
	notOurs := filepath.Join(dir, ".agt-notes-of-mine.tmp")
	must(t, os.WriteFile(filepath.Join(dir, tempName()), []byte("half"), 0o600))
	must(t, os.WriteFile(notOurs, nil, 0o600))
	must(t, Write(file, []byte("whole"), 0o600))
	must(t, os.Remove(notOurs))
	wantOnly(t, file, "whole")
}

func TestAWriteUnderWayIsNoLeftover(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "file")
	root, err := os.OpenRoot(dir)
	must(t, err)
	defer root.Close()
	must(t, WriteIn(root, "file", []byte("slow"), 0o600, func(temp string) error {
		must(t, Write(file, []byte("quick"), 0o600))
		return root.Rename(temp, "file")
	}))
	wantOnly(t, file, "slow")
}
