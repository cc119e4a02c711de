package builtin

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"github.com/agt/agt/engine/internal/safegit"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

// maxListBytes bounds a list of paths from git.
const maxListBytes = 32 << 20

// git reads the repository of a workspace.
type git struct {
	*workspace
	program *safegit.Git
}

func (h Host) openGit(ctx context.Context, call tool.Call) (*git, error) {
	w, err := h.open(call)
	if err != nil {
		return nil, err
	}
	program, err := safegit.Open(ctx, w.repo.Top, h.Environ)
	if err != nil {
		w.close()
		return nil, err
	}
	program.Dir = w.dir
	return &git{workspace: w, program: program}, nil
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
	err := g.program.Stream(ctx, nil, out, args...)
	return out.kept.String(), err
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
	known, _ := g.word(ctx, "for-each-ref", "--count=10", "--sort=-creatordate", "--format=%(refname:short)", "refs/heads", "refs/remotes", "refs/tags")
	examples := strings.Join(append(strings.Fields(known), "HEAD~1"), ", ")
	return "", resources.CodeNotFound.Errorf("%q is not a commit; give a branch, tag or hash, such as %s", rev, examples)
}
