package vector

import (
	"os"
	"testing"
)

func FuzzHeader(f *testing.F) {
	f.Add(`{"name":"c","dims":4,"rows":2}`)
	f.Add(`{"name":"c","dims":4,"rows":4611686018427387904}`)
	d := Dir(f.TempDir())
	f.Fuzz(func(t *testing.T, header string) {
		for name, data := range map[string][]byte{headerFile: []byte(header), "c.vectors": make([]byte, 64), "c.keys": make([]byte, 256)} {
			if err := os.WriteFile(d.path(name), data, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if table := d.Open(); table != nil {
			table.Cosine(int32(table.Rows-1), make([]float32, table.Dims))
			table.Close()
		}
		if _, err := d.Load(); err != nil {
			t.Error(err)
		}
	})
}
