package authority

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agt/agt/layering"
)

// Each example is saved and taken back, as a watch would see it.
func TestNextAgreesWithDiff(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	root := os.DirFS(dir)
	catalog := base().state().snapshot.Catalog()
	catalog.Providers = []string{"openai"}
	ctx := filepath.Join(dir, ".ctx")
	loader := &layering.Loader{Project: layering.Project{Root: dir, Dir: ctx, ConfigFile: filepath.Join(ctx, "config.toml")}, Catalog: catalog}

	var onDisk project
	save := func(p project) *layering.Snapshot {
		var paths []string
		for _, name := range keys(onDisk, p) {
			path := filepath.Join(dir, name)
			text, kept := p[name]
			switch {
			case !kept:
				err = os.Remove(path)
			case text != onDisk[name]:
				err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
			default:
				continue
			}
			if err != nil {
				t.Fatal(err)
			}
			paths = append(paths, path)
		}
		onDisk = p
		if snapshot := loader.LoadEdited(paths); snapshot != nil {
			return snapshot
		}
		return loader.Load()
	}

	first := save(base())
	quick, whole := Of(first, root), Of(first, root)
	shortcuts := 0
	for _, example := range examples() {
		edited, _ := base().with(example.edits...)
		for _, p := range []project{edited, base()} {
			snapshot := save(p)
			if SamePrograms(quick.snapshot, snapshot) {
				shortcuts++
			}
			next, got := quick.Next(snapshot, root)
			fresh := Of(snapshot, root)
			if diff := cmp.Diff(Diff(whole, fresh), got); diff != "" {
				t.Fatalf("%s:\n%s", example.name, diff)
			}
			quick, whole = next, fresh
		}
	}
	if shortcuts < len(examples())/4 {
		t.Errorf("only %d saves were compared as edits", shortcuts)
	}
}
