package console

import (
	"cmp"
	"context"
	"net/http"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

// replyToRun sends a reply or an answer, unless the run now waits for something else than when the text was begun.
func (c *Console) replyToRun(r *http.Request) (page, error) {
	parent, _, err := c.engine.Runs().Get(r.Context(), r.PathValue("id"))
	if err != nil {
		return page{}, err
	}
	if err := checkQuestion(r.FormValue("question"), openQuestion(parent)); err != nil {
		return c.backToRun(r, err)
	}
	input := cmp.Or(field(r, "choice"), field(r, "input"))
	id, err := c.launch(func(ctx context.Context, options engine.RunOptions) (*engine.Run, error) {
		return c.engine.Runs().Continue(ctx, parent.ID, input, options)
	})
	if err != nil {
		return c.backToRun(r, err)
	}
	return redirect(runLink(id) + "#newest")
}

// openQuestion identifies the question that a reply to a run would answer, and is "" if there is none.
// It names the run and the call that ask, because a child may ask twice in the same words.
func openQuestion(run *engine.Run) string {
	if run.Question == nil || run.Status.Final() {
		return ""
	}
	child := childOf(run, run.Call(run.Question.Call))
	if child != nil {
		return openQuestion(child)
	}
	if run.Reason != "question" {
		return ""
	}
	return run.ID + "-" + run.Question.Call
}

// checkQuestion fails unless the question that a text was written for is the open one. Either may be "", for none.
func checkQuestion(seen, open string) error {
	var why string
	switch {
	case seen == open:
		return nil
	case seen == "":
		why = "the agent has asked a question since you began to write"
	case open == "":
		why = "the question that you answered is no longer open"
	default:
		why = "the question that you answered is no longer open, and the agent now asks another"
	}
	return resources.CodeConflict.Errorf("Nothing was sent: %s.", why).
		WithHint("What you typed is still in the box. Read the conversation before you send it again.")
}
