package cli

import (
	"strings"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
)

type memoryCmd struct {
	List   memoryListCmd   `cmd:"" help:"List the notes that agents have saved, newest first." example:"agt memory list --agent triager"`
	Delete memoryDeleteCmd `cmd:"" help:"Delete a note for good." example:"agt memory delete 3f9a"`
}

type memoryListCmd struct {
	Agent string `placeholder:"NAME" predictor:"agent" help:"Only those that this agent saved."`
}

func (c memoryListCmd) Run(a *app, e *engine.Engine) error {
	notes, err := e.Memory().List(a.ctx, c.Agent)
	if err != nil {
		return err
	}
	return a.print(map[string][]engine.Note{"notes": notes}, func(p *render.Printer) {
		if len(notes) == 0 {
			a.err.Line("No notes. An agent can save some if its file has `enabled = true` in [agent.memory].")
		}
		for _, note := range notes {
			about := []string{note.Scope + " scope", "saved " + render.Ago(note.SavedAt) + " in run " + note.Run}
			if !note.ExpiresAt.IsZero() {
				about = append(about, "expires "+note.ExpiresAt.Local().Format(time.DateOnly))
			}
			p.Line("%s  %s  %s", p.Bold(note.ID), note.Agent, p.Dim(strings.Join(about, ", ")))
			for line := range strings.SplitSeq(note.Text, "\n") {
				p.Line("  %s", line)
			}
		}
	})
}

type memoryDeleteCmd struct {
	ID string `arg:"" predictor:"note" help:"The note, or the start of its id."`
}

func (c memoryDeleteCmd) Run(a *app, e *engine.Engine) error {
	id, err := e.Memory().Delete(a.ctx, c.ID)
	if err != nil {
		return err
	}
	return a.print(map[string]string{"deleted": id}, func(p *render.Printer) {
		p.Line("Deleted note %s", id)
		a.err.Line("The runs that saved or found it still show its text, until `agt agent prune` deletes them.")
	})
}
