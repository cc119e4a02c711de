package console

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"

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
// It replaces the engine's hints, which are about arguments that the page does not have.
func (c *Console) undoAsWarned(ctx context.Context, id, accepted string) (engine.Undone, error) {
	runs := c.engine.Runs()
	files, err := c.stampOfChangedFiles(ctx, id)
	if err != nil {
		return engine.Undone{}, err
	}
	undone, err := runs.Undo(ctx, id, engine.UndoOptions{})
	command := "`agt agent undo " + render.Short(id) + " PATH`"
	code := resources.CodeOf(err)
	if code == resources.CodeNotFound {
		return undone, code.Errorf("%s", c.problem(err).Message).WithHint(command + " takes back one of the other files.")
	}
	if code != resources.CodeConflict {
		return undone, err
	}
	message := c.problem(err).Message
	warning := revisionOfText(message + files)
	if warning == accepted {
		return runs.Undo(ctx, id, engine.UndoOptions{Force: true})
	}
	if accepted != "" {
		message = "the files have changed again since you were warned; " + message
	}
	return undone, laterWorkError{code.Errorf("%s", message).WithHint(command + " takes back a single file."), warning}
}

// stampOfChangedFiles returns a text that changes whenever one of the files that a run has changed is written again.
func (c *Console) stampOfChangedFiles(ctx context.Context, id string) (string, error) {
	diff, err := c.engine.Runs().Diff(ctx, id)
	var stamp strings.Builder
	for _, file := range diff.Changes {
		info, err := os.Lstat(c.engine.Snapshot().Project.Abs(file.File))
		if err == nil {
			fmt.Fprintln(&stamp, file.File, info.Mode(), info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp.String(), err
}
