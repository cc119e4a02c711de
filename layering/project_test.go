package layering_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/agt/agt/layering"
)

func TestLocate(t *testing.T) {
	base := tempDir(t)
	write(t, layering.Project{Root: base}, files{
		"a/.ctx/config.toml": "", "a/config/ctx.toml": "", "a/sub/deep/x": "", "a/other/my.toml": "",
		"a/b/config/ctx.toml": "", "a/b/src/x": "", "bare/x": "",
	})
	tests := []struct {
		dir, flag, env       string
		root, folder, config string
	}{
		{"a/sub/deep", "", "", "a", "a/.ctx", "a/.ctx/config.toml"},
		{"a/b/src", "", "", "a/b", "a/b/.ctx", "a/b/config/ctx.toml"},
		{"a/sub", "../config/ctx.toml", "ignored.toml", "a", "a/config", "a/config/ctx.toml"},
		{"bare", "", "../a/.ctx/config.toml", "a", "a/.ctx", "a/.ctx/config.toml"},
		{"a", "other/my.toml", "", "a/other", "a/other", "a/other/my.toml"},
	}
	for _, tt := range tests {
		got, err := layering.Locate(filepath.Join(base, tt.dir), layering.Options{ConfigFile: tt.flag, Getenv: env("CTX_CONFIG", tt.env, "HOME", base)})
		explicit := tt.flag+tt.env != ""
		want := layering.Project{
			Root: filepath.Join(base, tt.root), Dir: filepath.Join(base, tt.folder), ConfigFile: filepath.Join(base, tt.config),
			GlobalDir: filepath.Join(base, ".config", "ctx"), UseGlobal: !explicit, Explicit: explicit,
		}
		if err != nil || got != want {
			t.Errorf("%+v:\ngot  %+v, %v\nwant %+v", tt, got, err, want)
		}
	}
	if p, _ := layering.Locate(base, layering.Options{NoGlobal: true, Getenv: env("XDG_CONFIG_HOME", base)}); p.UseGlobal || p.GlobalDir != filepath.Join(base, "ctx") {
		t.Errorf("with XDG_CONFIG_HOME and no global layer: %+v", p)
	}
	if _, err := layering.Locate(base, layering.Options{ConfigFile: "gone.toml"}); err == nil || !strings.Contains(err.Error(), "gone.toml") {
		t.Errorf("a missing config file: %v", err)
	}
}

func TestExplicitConfigLoadsNothingElse(t *testing.T) {
	p := project(t, files{
		"config/ctx.toml": "", "config/agents/a.toml": agent("a"), "config/config.local.toml": inline,
		".ctx/agents/b.toml": agent("b"), "~/agents/g.toml": agent("g"), "mcps/default/f/mcp.json": server("f", ""),
		"~/policy.toml": `deny = ["network"]`,
	})
	p, err := layering.Locate(p.Root, layering.Options{ConfigFile: "config/ctx.toml", Getenv: env("CTX_CONFIG_DIR", p.GlobalDir)})
	must(t, err)
	expect(t, p.Load(catalog()), "agent/a")
	if policy, problems := p.Policy(); len(problems) > 0 || len(policy.Deny) != 1 {
		t.Errorf("the host's policy must still apply: %+v, %v", policy, problems)
	}
}

func TestLoadOtherTrees(t *testing.T) {
	p := project(t, files{".ctx/agents/disk.toml": agent("disk"), "~/tools/t.toml": binding("t", search)})
	tree := fstest.MapFS{
		".ctx/agents/a.toml":     {Data: []byte(agent("a", `tools = ["t"]`))},
		".ctx/config.local.toml": {Data: []byte(inline)},
	}
	expect(t, p.LoadFS(tree, catalog()), "agent/a profile/p tool/t", "comes from your global layer")
	expect(t, p.LoadShared(tree, catalog()), "agent/a profile/p")
	expect(t, p.LoadChanged([]layering.Change{
		{File: ".ctx/agents/disk.toml"},
		{File: "mcps/new/f/mcp.json", Data: []byte(server("f", ""))},
	}, catalog()), "mcp/new/f tool/t")
	expect(t, p.Load(catalog()), "agent/disk tool/t")
}

func TestDataDirIsRefusedIfTracked(t *testing.T) {
	for _, kind := range []string{"sha1 2", "sha1 4", "sha256 2", "sha256 4"} {
		format, version, _ := strings.Cut(kind, " ")
		p := project(t, files{"examples/.ctx/data/x": "another project's"})
		git := func(args ...string) {
			t.Helper()
			if out, err := exec.Command("git", append([]string{"-C", p.Root}, args...)...).CombinedOutput(); err != nil {
				t.Fatalf("git %v: %v\n%s", args, err, out)
			}
		}
		git("init", "-q", "--object-format="+format)
		dir, err := p.EnsureDataDir()
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, "ctx.sqlite"), nil, 0o600))
		git("add", "-A")
		git("add", "-f", ".ctx/data/.gitignore")
		git("update-index", "--skip-worktree", "examples/.ctx/data/x") // an entry with extended flags
		git("update-index", "--index-version", version)
		must(t, p.CheckDataDir())
		git("add", "-f", ".ctx/data/ctx.sqlite")
		if _, err := p.EnsureDataDir(); err == nil || !strings.Contains(err.Error(), "tracked by git") {
			t.Errorf("%s: %v", kind, err)
		}
	}
}

func TestABrokenDotGitDoesNotHideATrackedFile(t *testing.T) {
	for name, makeDotGit := range map[string]func(string) error{
		"malformed":        func(at string) error { return os.WriteFile(at, []byte("nonsense"), 0o600) },
		"dangling pointer": func(at string) error { return os.WriteFile(at, []byte("gitdir: ../gone\n"), 0o600) },
		"dangling link":    func(at string) error { return os.Symlink("gone", at) },
		"empty folder":     func(at string) error { return os.Mkdir(at, 0o700) },
	} {
		p := project(t, files{"sub/tracked": "x", "sub/untracked": "x"})
		must(t, exec.Command("git", "-C", p.Root, "init", "-q").Run())
		must(t, exec.Command("git", "-C", p.Root, "add", "sub/tracked").Run())
		must(t, makeDotGit(p.Abs("sub/.git")))
		if !layering.Tracked(p.Abs("sub/tracked")) || layering.Tracked(p.Abs("sub/untracked")) {
			t.Errorf("%s: the repository around it was not asked", name)
		}
	}
}
