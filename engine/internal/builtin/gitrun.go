package builtin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/agt/agt/engine/internal/proc"
	"github.com/agt/agt/engine/tool"
)

const (
	gitTimeout = 2 * time.Minute
	// maxListBytes bounds a list of paths from git.
	maxListBytes = 32 << 20
)

// git runs git so that it writes nothing and starts no other program, whatever
// the repository's configuration and attributes say.
type git struct {
	*workspace
	env []string
}

func (h Host) openGit(ctx context.Context, call tool.Call) (*git, error) {
	w, err := h.open(call)
	if err != nil {
		return nil, err
	}
	g := &git{workspace: w}
	if err := g.disarm(ctx); err != nil {
		w.close()
		return nil, err
	}
	return g, nil
}

func (g *git) disarm(ctx context.Context) error {
	if g.repo.Top == "" {
		return failure("not_found", "the project is not in a git repository")
	}
	g.env = append(proc.BaseEnv(g.host.Environ),
		"GIT_WORK_TREE="+g.repo.Top, "GIT_OPTIONAL_LOCKS=0", "GIT_LITERAL_PATHSPECS=1", "LC_ALL=C",
		// A partial clone would fetch a missing object through a configured command.
		"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "GIT_TERMINAL_PROMPT=0")
	settings := [][2]string{{"core.fsmonitor", ""}, {"core.hooksPath", os.DevNull}, {"core.quotePath", "false"}}
	keys, err := g.list(ctx, "config", "--null", "--name-only", "--list")
	if err != nil {
		return err
	}
	for _, key := range keys {
		if strings.HasPrefix(key, "filter.") {
			settings = append(settings, [2]string{key, ""})
		}
	}
	// Unlike -c, the environment can carry a key that contains "=".
	settings = append(settings, [2]string{"agt.disarmed", "yes"})
	g.env = append(g.env, fmt.Sprint("GIT_CONFIG_COUNT=", len(settings)))
	for i, s := range settings {
		g.env = append(g.env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, s[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, s[1]))
	}
	if answer, _ := g.word(ctx, "config", "--show-scope", "agt.disarmed"); answer != "command\tyes" {
		return failure("failed", "the git tools need git 2.31 or newer")
	}
	return nil
}

// errFull ends a command whose output has reached its bound.
var errFull = errors.New("git's output is too large")

// capped keeps the first bytes written, and calls full when there are more.
type capped struct {
	kept  bytes.Buffer
	limit int
	full  func()
}

func (c *capped) Write(p []byte) (int, error) {
	room := c.limit - c.kept.Len()
	if c.kept.Write(p[:min(len(p), room)]); len(p) > room {
		c.full()
	}
	return len(p), nil
}

// run returns up to limit bytes of output, with errFull if there was more.
func (g *git) run(ctx context.Context, limit int, args ...string) (string, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	out := &capped{limit: limit, full: func() { stop(errFull) }}
	err := g.wait(ctx, out, args)
	return out.kept.String(), err
}

func (g *git) wait(ctx context.Context, out io.Writer, args []string) error {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	stderr := proc.NewTail(2048)
	p, err := proc.Start(proc.Spec{Path: "git", Args: append([]string{"--no-pager"}, args...), Dir: g.dir, Env: g.env, Stdout: out, Stderr: stderr})
	if errors.Is(err, exec.ErrNotFound) {
		return failure("not_found", "git is not installed, or not on PATH")
	} else if err != nil {
		return err
	}
	select {
	case <-p.Done():
	case <-ctx.Done():
		p.Stop(stopGrace)
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case p.Wait() != nil:
		return failure("failed", "git %s: %v: %s", args[0], p.Wait(), strings.TrimSpace(stderr.String()))
	}
	return nil
}

func (g *git) word(ctx context.Context, args ...string) (string, error) {
	out, err := g.run(ctx, 4096, args...)
	return strings.TrimSpace(out), err
}

// list returns the NUL-terminated fields of a command's output.
func (g *git) list(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.run(ctx, maxListBytes, args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// commit resolves rev to a hash, so that what reaches other commands is
// neither an option nor a blob such as HEAD:.env.
func (g *git) commit(ctx context.Context, rev string) (string, error) {
	if !strings.HasPrefix(rev, "-") && !strings.HasPrefix(rev, "^") && !strings.Contains(rev, ":") {
		if hash, err := g.word(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}"); err == nil || ctx.Err() != nil {
			return hash, err
		}
	}
	return "", failure("not_found", "%q is not a commit; give a branch, tag or hash, such as main or HEAD~1", rev)
}
