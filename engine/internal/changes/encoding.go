package changes

import (
	"bufio"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Logs are stored with gob and not as JSON, since a file's name need not be UTF-8.

func readGob(file string, value any) error {
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	return gob.NewDecoder(f).Decode(value)
}

func writeGob(file string, value any) error {
	return writeWhole(file, func(w *bufio.Writer) error { return gob.NewEncoder(w).Encode(value) })
}

// writeWhole writes a file so that a killed process leaves all of it or none.
// Unlike atomicfile it does not wait for the disk, which would slow every call.
func writeWhole(file string, fill func(*bufio.Writer) error) error {
	f, err := os.CreateTemp(filepath.Dir(file), "unfinished-")
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(f, 32<<10)
	err = errors.Join(fill(w), w.Flush(), f.Close())
	if err == nil {
		err = os.Rename(f.Name(), file)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}

// A tree has an encoding of its own, because it is large and is written before a command can start.

func writeTree(file string, t *tree) error {
	return writeWhole(file, func(w *bufio.Writer) error {
		header := binary.AppendVarint(nil, int64(len(t.only)))
		for _, file := range t.only {
			header = appendText(header, file)
		}
		_, _ = w.Write(header) // Flush reports any failure.
		writeNode(w, &t.top)
		return nil
	})
}

func writeNode(w *bufio.Writer, n *node) {
	data := appendText(appendText(w.AvailableBuffer(), n.name), n.state.Ref)
	for _, number := range [...]int64{
		int64(n.state.Kind), int64(n.state.Held), int64(n.state.Mode), n.state.Size,
		n.stamp.Changed, n.stamp.Written - n.stamp.Changed, n.stamp.Size, int64(n.stamp.Inode), int64(len(n.children)),
	} {
		data = binary.AppendVarint(data, number)
	}
	_, _ = w.Write(data)
	for i := range n.children {
		writeNode(w, &n.children[i])
	}
}

func appendText(data []byte, text string) []byte {
	return append(binary.AppendVarint(data, int64(len(text))), text...)
}

func readTree(file string) (*tree, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	d := &treeDecoder{rest: data}
	t := &tree{}
	for range d.count() {
		t.only = append(t.only, d.text())
	}
	t.top = d.node()
	if d.damaged {
		return nil, errors.New("it is cut short")
	}
	return t, nil
}

type treeDecoder struct {
	rest    []byte
	damaged bool
}

func (d *treeDecoder) number() int64 {
	value, size := binary.Varint(d.rest)
	if size <= 0 {
		d.damaged = true
		return 0
	}
	d.rest = d.rest[size:]
	return value
}

// count reads the number of things that follow, each of which takes a byte or more.
func (d *treeDecoder) count() int {
	n := d.number()
	if d.damaged || n < 0 || n > int64(len(d.rest)) {
		d.damaged = true
		return 0
	}
	return int(n)
}

func (d *treeDecoder) text() string {
	size := d.count()
	text := string(d.rest[:size])
	d.rest = d.rest[size:]
	return text
}

func (d *treeDecoder) node() (n node) {
	n.name = d.text()
	n.state = state{Ref: d.text(), Kind: kind(d.number()), Held: holder(d.number()), Mode: fs.FileMode(d.number()), Size: d.number()}
	n.stamp.Changed = d.number()
	n.stamp.Written = n.stamp.Changed + d.number()
	n.stamp.Size = d.number()
	n.stamp.Inode = uint64(d.number())
	for range d.count() {
		n.children = append(n.children, d.node())
	}
	return n
}
