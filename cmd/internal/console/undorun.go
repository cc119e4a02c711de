package console

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

// revisionOf returns a value that changes whenever the run does.
func revisionOf(run *engine.Run) string { return strconv.FormatInt(run.UpdatedAt.UnixMicro(), 10) }

// undoRun reverts the file changes of one run in the page's conversation, unless that run has gone on since its diff was shown.
func (c *Console) undoRun(r *http.Request) (page, error) {
	run, _, err := c.engine.Runs().Get(r.Context(), r.FormValue("run"))
	if err != nil {
		return c.backToRun(r, err)
	}
	if revisionOf(run) != r.FormValue("revision") {
		return c.backToRun(r, resources.CodeChanged.Errorf("nothing is undone, because the run has gone on since you saw its changes").
			WithHint("read them again"))
	}
	undone, err := c.undoAsWarned(r.Context(), run.ID, r.FormValue("warning"))
	if err == nil {
		c.notify("Undid the changes to " + render.Count(len(undone.Changes), "file") + ".")
	}
	if undone.Trash != "" {
		c.notify("What that replaced is in " + undone.Trash + ".")
	}
	return c.backToRun(r, err)
}

// laterWorkError refuses an undo that would replace later work.
type laterWorkError struct {
	error
	// warning identifies what the person is told, and the state of the files. "Undo anyway" sends it back.
	warning string
}

func (e laterWorkError) Unwrap() error { return e.error }

// undoAsWarned undoes a run. It replaces later work only if accepted is the warning that it would give now.
// It replaces the engine's hints about arguments that the page does not have.
func (c *Console) undoAsWarned(ctx context.Context, id, accepted string) (engine.Undone, error) {
	undone, err := c.engine.Runs().Undo(ctx, id, engine.UndoOptions{Accepted: accepted})
	command := "`agt agent undo " + render.Short(id) + " PATH`"
	if resources.CodeOf(err) == resources.CodeNotFound {
		return undone, resources.CodeNotFound.Errorf("%v", err).WithHint(command + " takes back one of the other files.")
	}
	laterWork, ok := errors.AsType[*engine.LaterWorkError](err)
	if !ok {
		return undone, err
	}
	message := err.Error()
	if accepted != "" {
		message = "the files have changed again since you were warned; " + message
	}
	refusal := resources.CodeConflict.Errorf("%s", message).WithHint(command + " takes back a single file.")
	return undone, laterWorkError{refusal, laterWork.Revision}
}
