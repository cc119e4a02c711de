package documents

import (
	"encoding/gob"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/agt/agt/engine/internal/subprocess"
	"github.com/agt/agt/index"
)

// quickRole is a child that spares the tests the time of a real compilation.
func quickRole() subprocess.Role { return subprocess.Role{Flag: "--quick-child", MaxHeap: maxHeap} }

// pretendToCompile uses whatever the cache holds, as wazero does, and gives that as every file's text.
func pretendToCompile(in io.Reader, out io.Writer) error {
	decoder, encoder := gob.NewDecoder(in), gob.NewEncoder(out)
	code := "good"
	for {
		var asked request
		if err := decoder.Decode(&asked); err != nil {
			return err
		}
		if asked.Cache != "" {
			file := filepath.Join(asked.Cache, "code")
			if kept, err := os.ReadFile(file); err == nil {
				code = string(kept)
			} else if err := os.WriteFile(file, []byte(code), 0o600); err != nil {
				return err
			}
		}
		if err := encoder.Encode(index.Extraction{Text: code}); err != nil {
			return err
		}
	}
}

func TestCompilingIsAnnouncedAndADamagedCacheIsReplaced(t *testing.T) {
	userCache, project := t.TempDir(), t.TempDir()
	read := func(when string, wantWarnings int) {
		t.Helper()
		var warnings []string
		x := NewExtractor(userCache, project, func(message string) { warnings = append(warnings, message) })
		x.role = quickRole()
		defer x.Close()
		got := extract(t, x, "a.pdf", []byte("%PDF-"))
		if got.Text != "good" || len(warnings) != wantWarnings {
			t.Errorf("%s: it ran the code %q, and warned %q", when, got.Text, warnings)
		}
	}
	read("at first", 1)
	read("again", 0)
	for _, name := range []string{"code", sealFile} {
		if err := os.WriteFile(filepath.Join(privateCache(userCache, project), name), []byte("junk"), 0o600); err != nil {
			t.Fatal(err)
		}
		read("with a damaged "+name, 1)
		read("after that", 0)
	}
	userCache = project
	read("with no usable cache", 2)
	userCache = ""
	read("with no cache folder", 2)
	userCache = filepath.Join(t.TempDir(), "missing")
	read("with a cache folder that is missing", 1)
	read("once that is made", 0)
	userCache = filepath.Join(privateCache(userCache, project), sealFile)
	read("with a cache folder that cannot be made", 2)
}
