// Package sandbox starts a program so that the kernel holds it to a
// [resources.Sandbox]: with bubblewrap on Linux, and sandbox-exec on macOS.
//
// The first program in each sandbox is agt itself. It proves that a write, a read
// and a connection fail, and only then becomes the command. Nothing ever runs unconfined.
package sandbox

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/agt/agt/engine/internal/proc"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Host is this machine, with what its sandboxes have learned of it. It is safe for concurrent use.
type Host struct {
	// Environ is the host's whole environment.
	Environ []string
	// Warn, if not nil, tells the person what a sandbox has refused.
	Warn func(message string)

	mu       sync.Mutex
	projects map[string]*project
}

// project is what is kept of one project between commands.
type project struct {
	// root and dataDir have no symlinks.
	root, dataDir string
	// installed lists the tools outside the system's folders that PATH leads to.
	installed []string
	tree      tree
}

// Box is one sandbox, as a file declares it.
type Box struct {
	Host    *Host
	Project layering.Project
	// Checkout, if set, is confined in place of the project's root. The private homes are still the project's.
	Checkout string
	Rules    *resources.Sandbox
	// Owner is the resource that declares it, and User the agent that it works for.
	// Either may be unset. Each pair has a private home of its own.
	Owner resources.ID
	User  string
	// File is where the rules are, or would be, written. It is empty if there is no such file.
	File string
	// Program, if set, is the absolute path of a program that the file names, and that may lie anywhere.
	Program string
	// Protected lists absolute paths that are never written, and Hidden those that are never seen. They need not exist.
	Protected, Hidden []string
}

type boxKey struct{}

// With returns a context for a tool call whose commands run in the box.
func With(ctx context.Context, box *Box) context.Context {
	return context.WithValue(ctx, boxKey{}, box)
}

// From returns the box of a tool call, or nil.
func From(ctx context.Context) *Box {
	box, _ := ctx.Value(boxKey{}).(*Box)
	return box
}

// Process is a program in a sandbox.
type Process struct {
	*proc.Process
	box     *Box
	project *project
	proxy   *proxy
	// emptied is closed once no process is left in the sandbox.
	emptied chan struct{}

	mu sync.Mutex
	// working counts the pieces of work that await their report. The start is the first.
	working int
	// before is nil if the program can write nothing.
	before *baseline
}

// Start is [proc.Start] inside the sandbox. Call [Process.Report] when the program has ended.
func (b *Box) Start(spec proc.Spec) (*Process, error) {
	root := cmp.Or(b.Checkout, b.Project.Root)
	launcher, err := b.Host.launcher(b.Project.Root, root)
	if err != nil {
		return nil, err
	}
	project, err := b.Host.open(b.Project, root)
	if err != nil {
		return nil, err
	}
	found := project.tree.survey(project.root, b.Host.getenv)
	view, err := b.layOut(project, found)
	if err != nil {
		return nil, err
	}
	p := &Process{box: b, project: project, proxy: newProxy(b.Rules.Network, b.warnOf), emptied: make(chan struct{})}
	p.working = 1
	if len(b.Rules.Write) > 0 {
		p.before = b.baselineOf(view.writable, found)
	}
	spec.Env = b.environment(spec.Env)
	started, awaitEmpty, err := launch(launcher, view, spec, p.proxy)
	if err != nil {
		p.proxy.close()
		return nil, err
	}
	p.Process = started
	go func() {
		<-started.Done()
		awaitEmpty()
		p.proxy.close()
		close(p.emptied)
	}()
	return p, nil
}

// environment leaves out the host's variables that name what is out of sight, and adds those that the rules name.
func (b *Box) environment(given []string) []string {
	env := slices.DeleteFunc(slices.Clone(given), func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
		isPlace := slices.Contains([]string{"HOME", "TMPDIR", "TMP", "TEMP"}, name) || strings.HasPrefix(name, "XDG_")
		return (isPlace || strings.HasSuffix(name, "_PROXY")) && slices.Contains(b.Host.Environ, entry)
	})
	for _, name := range b.Rules.Env {
		if value, ok := proc.LookupEnv(b.Host.Environ, name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// Check starts a sandbox in a folder of its own, and returns the program that
// confined it, which is the one that the project at root would get.
func (h *Host) Check(root string) (string, error) {
	launcher, err := h.launcher(root)
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp("", "agt-sandbox-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	// Only that launcher is on this host's PATH.
	host := &Host{Environ: append(slices.Clone(h.Environ), "PATH="+filepath.Dir(launcher))}
	box := Box{Host: host, Project: layering.Project{Root: realPath(dir)}, Rules: &resources.Sandbox{}}
	p, err := box.Start(proc.Spec{Path: "/bin/sh", Args: []string{"-c", ":"}, Dir: box.Project.Root})
	if err != nil {
		return "", err
	}
	if err := p.Wait(); err != nil {
		return "", unavailable("a shell failed in it: %v", err)
	}
	return launcher, nil
}

// open returns what is kept of the project's files at root. The first call makes its data folder.
func (h *Host) open(located layering.Project, root string) (*project, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if known := h.projects[root]; known != nil && exists(known.dataDir) {
		return known, nil
	}
	dataDir, err := located.EnsureDataDir()
	if err != nil {
		return nil, err
	}
	p := &project{root: realPath(root), dataDir: realPath(dataDir)}
	p.installed = installedTools(h.getenv, h.home(), realPath(located.Root), p.root)
	if h.projects == nil {
		h.projects = map[string]*project{}
	}
	h.projects[root] = p
	return p, nil
}

// home returns the real home folder, or "" if there is none to hide.
func (h *Host) home() string {
	fallback, _ := os.UserHomeDir()
	home := cmp.Or(h.getenv("HOME"), fallback)
	if !filepath.IsAbs(home) || filepath.Dir(home) == home {
		return ""
	}
	return realPath(home)
}

func (h *Host) getenv(name string) string {
	value, _ := proc.LookupEnv(h.Environ, name)
	return value
}

func (h *Host) warn(message string) {
	if h.Warn != nil {
		h.Warn(message)
	}
}

func unavailable(format string, args ...any) *resources.Error {
	return resources.CodeUnavailable.Errorf("no sandbox can be had: "+format, args...)
}
