//go:build unix

package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestALinkedNodeProgramComesWithItsPackagesAndNoMore(t *testing.T) {
	top := realPath(t.TempDir())
	packages := filepath.Join(top, "tools/node_modules")
	bin := filepath.Join(packages, ".bin")
	err := errors.Join(
		os.MkdirAll(bin, 0o755),
		os.MkdirAll(filepath.Join(packages, "lint/dist"), 0o755),
		os.WriteFile(filepath.Join(packages, "lint/dist/cli.js"), nil, 0o755),
		os.Symlink("../lint/dist/cli.js", filepath.Join(bin, "lint")),
	)
	if err != nil {
		t.Fatal(err)
	}
	getenv := func(name string) string { return map[string]string{"PATH": bin}[name] }
	shown := installedTools(getenv, filepath.Join(top, "home"), filepath.Join(top, "project"))
	if !withinAny(filepath.Join(packages, "dependency/index.js"), shown) || withinAny(filepath.Join(top, "tools/.npmrc"), shown) {
		t.Errorf("the sandbox shows %q", shown)
	}
}
