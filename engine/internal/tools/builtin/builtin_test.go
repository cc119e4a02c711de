package builtin

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agt/agt/engine/internal/secret"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

// project is a Host in a temporary folder, and the binding that calls go through.
type project struct {
	Host
	t       *testing.T
	binding tool.Call
}

func newProject(t *testing.T, files map[string]string) *project {
	t.Helper()
	root := filepath.Join(t.TempDir(), "project")
	p := &project{t: t, Host: Host{
		Root:      root,
		GlobalDir: filepath.Join(root, "home", "ctx"),
		DataDir:   filepath.Join(root, ".ctx", "data"),
		Environ:   []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "OPENAI_API_KEY=sk-test"},
		Protected: func() []string {
			return []string{filepath.Join(root, "mcps"), filepath.Join(root, "scripts", "ticket.lua")}
		},
	}}
	must(t, os.MkdirAll(p.DataDir, 0o777))
	for name, text := range files {
		p.write(name, text)
	}
	return p
}

// knowSecret makes value the one credential that the host knows of.
func (p *project) knowSecret(value string) {
	known := new(secret.Set)
	known.Add(value)
	p.Secrets = func() *secret.Set { return known }
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (p *project) path(name string) string { return filepath.Join(p.Root, name) }

func (p *project) write(name, text string) {
	p.t.Helper()
	must(p.t, os.MkdirAll(filepath.Dir(p.path(name)), 0o777))
	must(p.t, os.WriteFile(p.path(name), []byte(text), 0o666))
}

func (p *project) content(name string) string {
	data, _ := os.ReadFile(p.path(name))
	return string(data)
}

func (p *project) link(name, target string) {
	p.t.Helper()
	if err := os.Symlink(target, p.path(name)); err != nil {
		p.t.Skip("no symlinks here:", err)
	}
}

func (p *project) git(args ...string) string {
	p.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = p.Root, p.Environ
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}

func (p *project) commit() {
	p.t.Helper()
	p.git("init", "-q", "-b", "main")
	p.git("add", "-A")
	p.git("commit", "-qm", "change")
}

type args = map[string]any

func (p *project) prepare(name string, arguments args) (tool.Tool, tool.Call) {
	tools, call := Tools(p.Host), p.binding
	call.Arguments, _ = json.Marshal(arguments)
	return tools[slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == name })], call
}

func (p *project) call(name string, arguments args) (tool.Result, error) {
	t, call := p.prepare(name, arguments)
	r, err := t.Run(context.Background(), call)
	p.binding.Seen = append(p.binding.Seen, r.Seen...)
	return r, err
}

func (p *project) text(name string, arguments args) string {
	p.t.Helper()
	r, err := p.call(name, arguments)
	must(p.t, err)
	return r.Text
}

func (p *project) want(name string, arguments args, want string) {
	p.t.Helper()
	if got := p.text(name, arguments); got != want {
		p.t.Errorf("%s %v:\n got %q\nwant %q", name, arguments, got, want)
	}
}

func (p *project) refuses(name string, arguments args, code, because string) {
	p.t.Helper()
	r, err := p.call(name, arguments)
	if e, ok := errors.AsType[*resources.Error](err); !ok || e.Code != code || !strings.Contains(e.Message, because) {
		p.t.Errorf("%s %v = %q, %#v; want %s: …%s…", name, arguments, r.Text, err, code, because)
	}
}

func TestSchemasCompile(t *testing.T) {
	for _, tl := range Tools(Host{}) {
		for _, schema := range []json.RawMessage{tl.InputSchema, tl.ConfigSchema} {
			if schema == nil {
				continue
			}
			if _, err := resources.CompileSchema(schema); err != nil {
				t.Errorf("%s: %v", tl.Name, err)
			}
		}
	}
}
