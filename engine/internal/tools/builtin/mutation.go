package builtin

import (
	"context"
	"path"

	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

// mutation is a change to the project's files, checked and not yet made.
type mutation interface {
	// subject names what changes, as the caller knows it.
	subject() string
	preview() tool.Preview
	apply(*workspace) (tool.Result, error)
}

// mutating completes a tool that changes files. Its call is planned once for the
// preview and again to be made, and the two must agree if a person saw the first.
func mutating[In any, M mutation](h Host, t tool.Tool, plan func(*workspace, In) (M, error)) tool.Tool {
	t.Traits = resources.Traits{WritesFiles: true}
	t.Needs = needs(resources.WorkspaceWrite)
	t.Preview = typed(func(_ context.Context, call tool.Call, in In) (tool.Preview, error) {
		w, err := h.open(call)
		if err != nil {
			return tool.Preview{}, err
		}
		defer w.close()
		m, err := plan(w, in)
		if err != nil {
			return tool.Preview{}, err
		}
		return m.preview(), nil
	})
	t.Run = typed(func(ctx context.Context, call tool.Call, in In) (tool.Result, error) {
		w, err := h.open(call)
		if err != nil {
			return tool.Result{}, err
		}
		defer w.close()
		unlock, err := h.lockWrites(ctx)
		if err != nil {
			return tool.Result{}, err
		}
		defer unlock()
		m, err := plan(w, in)
		if err != nil {
			return tool.Result{}, err
		}
		if call.Shown && m.preview().Diff != call.Previewed.Diff {
			return tool.Result{}, resources.CodeConflict.Errorf("%q was left as it is: it changed while the call waited, "+
				"so this is not the change that was approved; read it, and call again", m.subject())
		}
		return m.apply(w)
	})
	return t
}

// guardIgnoreRules has a person decide on a change to a .gitignore that could uncover a file.
func guardIgnoreRules(p *tool.Preview, file, before, after string) {
	if isIgnoreFile(file) && !p.NeedsPerson && uncovers(before, after) {
		p.NeedsPerson = true
		p.Notes = append(p.Notes, "This can let tools read files that git ignores now, such as .env.")
	}
}

func isIgnoreFile(file string) bool { return fold(path.Base(file)) == ".gitignore" }
