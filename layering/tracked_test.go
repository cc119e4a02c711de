package layering

import (
	"encoding/binary"
	"strings"
	"testing"
)

func FuzzIndexNames(f *testing.F) {
	entry := strings.Repeat("\x00", 60)
	f.Add([]byte("DIRC\x00\x00\x00\x02\x00\x00\x00\x01" + entry + "\x00\x01a\x00"))
	f.Add([]byte("DIRC\x00\x00\x00\x04\x00\x00\x00\x02" + entry + "\x00\x02\x00ab\x00" + entry + "\x00\x02\x01c\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, idSize := range []int{20, 32} {
			names, ok := indexNames(data, idSize)
			if ok && len(names) != int(binary.BigEndian.Uint32(data[8:])) {
				t.Errorf("read %d names, which is not what the header says", len(names))
			}
		}
	})
}
