//go:build unix

package layering_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/agt/agt/layering"
)

func TestLinksAndSpecialFiles(t *testing.T) {
	const secret = "private-words"
	p := project(t, files{
		"~/outside/x.toml": secret, "~/outside/x.lua": secret, ".env": secret, "common/ok.toml": agent("ok"),
		".ctx/config.toml": "[agents.script.s]\npath = \"scripts/x.lua\"\n", ".ctx/agents/.keep": "",
		"~/dotfiles/g": agent("g"), "~/agents/.keep": "",
	})
	outside := filepath.Join(p.GlobalDir, "outside")
	for link, target := range map[string]string{
		".ctx/agents/a.toml":  filepath.Join(outside, "x.toml"),
		".ctx/agents/b.toml":  "../../.env",
		".ctx/agents/c.toml":  "c.toml",
		".ctx/agents/ok.toml": "../../common/ok.toml",
		".ctx/tools":          outside,
		".ctx/data":           outside,
		"scripts":             outside,
	} {
		must(t, os.Symlink(target, p.Abs(link)))
	}
	must(t, os.Symlink("../dotfiles/g", filepath.Join(p.GlobalDir, "agents", "g.toml")))
	must(t, syscall.Mkfifo(p.Abs(".ctx/agents/d.toml"), 0o600))

	s := p.Load(catalog())
	expect(t, s, "agent/g agent/ok",
		"a.toml: it leads outside the project", "does not end in .toml", "link to nothing", "not a regular file",
		"cannot read scripts/x.lua: it leads outside", "cannot read tools: it leads outside")
	if strings.Contains(fmt.Sprintf("%#v", s.Diagnostics), secret) {
		t.Error("a diagnostic quotes a file that is no resource")
	}
	for _, c := range []layering.Change{
		{File: ".ctx/tools/new.toml", Data: []byte("x")}, {File: ".ctx/agents/a.toml", Data: []byte("x")},
		{File: ".ctx/tools/x.toml"}, {File: "../global/outside/x.toml"},
	} {
		if err := p.Apply([]layering.Change{c}); err == nil {
			t.Errorf("changed %s, which is outside the project", c.File)
		}
	}
	if _, err := p.EnsureDataDir(); err == nil || !strings.Contains(err.Error(), "symlink") {
		t.Errorf("a linked data folder: %v", err)
	}
}

func TestWriteKeepsLinksAndPermissions(t *testing.T) {
	p := project(t, files{"real.toml": "old"})
	must(t, os.Chmod(p.Abs("real.toml"), 0o640))
	must(t, os.Symlink("real.toml", p.Abs("link.toml")))
	must(t, p.Apply([]layering.Change{{File: "link.toml", Data: []byte("new")}}))
	data, err := p.Read("real.toml")
	must(t, err)
	if info, _ := os.Stat(p.Abs("real.toml")); string(data) != "new" || info.Mode().Perm() != 0o640 {
		t.Errorf("got %q with mode %v", data, info.Mode())
	}
}

func TestAFailedApplyPutsDeletedFilesBackAsTheyWere(t *testing.T) {
	const link = "mcps/team/s/mcp.json"
	p := project(t, files{"run.sh": "true", "shared.json": "{}", "full/file": ""})
	must(t, os.Chmod(p.Abs("run.sh"), 0o770))
	must(t, os.MkdirAll(filepath.Dir(p.Abs(link)), 0o700))
	must(t, os.Symlink("../../../shared.json", p.Abs(link)))

	// The last change fails, since a folder with files in it cannot be removed.
	if err := p.Apply([]layering.Change{{File: "run.sh"}, {File: link}, {File: "full"}}); !errors.Is(err, syscall.ENOTEMPTY) {
		t.Fatalf("Apply: %v", err)
	}
	for file, want := range map[string]os.FileMode{"run.sh": 0o770, "mcps/team/s": 0o700} {
		info, err := os.Stat(p.Abs(file))
		must(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%s came back with the mode %v", file, info.Mode())
		}
	}
	if target, err := os.Readlink(p.Abs(link)); target != "../../../shared.json" {
		t.Errorf("the link leads to %q: %v", target, err)
	}
}
