package journal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/engine/tool"
)

// Elided stands for a result or an image that was left out to save room.
const Elided = "[elided to fit the context window]"

const summaryHeading = "[agt] The start of this conversation no longer fits your context window. This is a summary of it.\n\n"

// Mark is a place in a conversation: a run, and the number of one of its messages.
type Mark struct {
	Run     string `json:"run"`
	Message int    `json:"message"`
}

// Step is a message of the person or of the model, with the results of its calls in call order.
type Step struct {
	At      Mark
	Message model.Message
	Results []model.Result
}

// Elide leaves out the step's images and results. Every call still has a result.
func (s *Step) Elide() {
	s.Results = slices.Clone(s.Results)
	for i, result := range s.Results {
		if len(result.Text) > len(Elided) || result.Media != nil {
			s.Results[i].Text = Elided
			s.Results[i].Media = nil
		}
	}
	s.Message.Parts = slices.Clone(s.Message.Parts)
	for i, part := range s.Message.Parts {
		if part.Media != nil {
			s.Message.Parts[i] = model.Part{Text: Elided}
		}
	}
}

// Conversation is what a model is sent of a run and of the runs that it continues.
type Conversation struct {
	// Summary stands for all that came before Steps, if anything did.
	Summary string
	Steps   []Step
}

// Messages returns the conversation in the form of a request.
func (c Conversation) Messages() []model.Message {
	messages := make([]model.Message, 0, 2*len(c.Steps)+1)
	if c.Summary != "" {
		messages = append(messages, model.Message{Role: model.RoleUser, Parts: []model.Part{{Text: summaryHeading + c.Summary}}})
	}
	// Most steps have one result, so one array has room for the parts of them all.
	parts := make([]model.Part, 0, len(c.Steps))
	for _, step := range c.Steps {
		if len(step.Message.Parts) > 0 {
			messages = append(messages, step.Message)
		}
		if len(step.Results) == 0 {
			continue
		}
		first := len(parts)
		for i := range step.Results {
			parts = append(parts, model.Part{Result: &step.Results[i]})
		}
		messages = append(messages, model.Message{Role: model.RoleTool, Parts: slices.Clip(parts[first:])})
	}
	return messages
}

// Conversation returns the conversation so far, as the journal's summaries and
// elisions have shortened it. The caller may shorten it further.
func (r *State) Conversation() Conversation {
	var c Conversation
	var elidedBefore Mark
	runs := append(slices.Clone(r.earlier), r)
	for i, run := range runs {
		var closing []model.Result
		if i+1 < len(runs) {
			closing = runs[i+1].closing
		}
		c.Steps = slices.Grow(c.Steps, len(run.messages))
		results := make([]model.Result, 0, len(run.Calls))
		for n, message := range run.messages {
			first := len(results)
			results = run.appendResults(results, message, closing)
			c.Steps = append(c.Steps, Step{At: Mark{run.ID, n}, Message: message, Results: slices.Clip(results[first:])})
		}
		if run.summary != "" {
			c.Summary = run.summary
		}
		if run.elidedBefore.Run != "" {
			elidedBefore = run.elidedBefore
		}
	}
	// If the summary ends inside a run, keep that run's input, directly before the first step that is kept.
	kept := c.index(r.KeptFrom)
	if r.KeptFrom.Message > 0 && kept > 0 {
		kept--
		c.Steps[kept] = c.Steps[c.index(Mark{Run: r.KeptFrom.Run})]
	}
	c.Steps = c.Steps[kept:]
	for i := range c.index(elidedBefore) {
		c.Steps[i].Elide()
	}
	return c
}

// index returns the position of a step, or 0 if it is not in the conversation.
func (c Conversation) index(at Mark) int {
	return max(0, slices.IndexFunc(c.Steps, func(s Step) bool { return s.At == at }))
}

// appendResults appends the results of a message's calls. closing holds the
// results that the next run supplied for calls that this run left open.
func (r *State) appendResults(results []model.Result, message model.Message, closing []model.Result) []model.Result {
	for _, part := range message.Parts {
		if part.Call == nil {
			continue
		}
		supplied := slices.IndexFunc(closing, func(result model.Result) bool { return result.CallID == part.Call.ID })
		if supplied >= 0 {
			results = append(results, closing[supplied])
		} else if result := r.calls[part.Call.ID].Result; result != nil {
			results = append(results, *result)
		}
	}
	return results
}

// UsesCallID reports whether a call in the run, or earlier in its conversation, has this id.
func (r *State) UsesCallID(id string) bool {
	return r.Call(id) != nil || slices.ContainsFunc(r.earlier, func(run *State) bool { return run.Call(id) != nil })
}

// WasTold reports whether the model has had a note in this run that begins with prefix.
func (r *State) WasTold(prefix string) bool { return len(r.Notes(prefix)) > 0 }

// UndoNote begins the note which tells a model that its changes were undone.
const UndoNote = "[agt] The person undid "

// Notes returns those of this run's notes to the model that begin with prefix.
func (r *State) Notes(prefix string) (notes []string) {
	for _, m := range r.messages[1:] {
		if m.Role == model.RoleUser && strings.HasPrefix(m.Text(), prefix) {
			notes = append(notes, m.Text())
		}
	}
	return notes
}

// Seen returns what the model knew of the project's files at its last turn, from this run and
// the earlier ones of its conversation, and what it has written since. The caller must not change it.
func (r *State) Seen() []tool.Sight {
	if len(r.earlier) == 0 {
		return slices.Clip(r.seen)
	}
	var seen []tool.Sight
	for _, run := range r.earlier {
		seen = append(seen, run.seen...)
		seen = append(seen, run.unread...)
	}
	return append(seen, r.seen...)
}

// Earlier returns the runs that [Journal.Inherit] has read, oldest first.
func (r *State) Earlier() []*State { return r.earlier }

// Opening returns the person's message that began the run.
func (r *State) Opening() model.Message { return r.messages[0] }

// opening builds a run's first message from its attachments and input. It leaves out
// an input that answers a question, because the model gets that as the result of its call.
func opening(created Event) model.Message {
	message := model.Message{Role: model.RoleUser}
	for _, file := range created.Attachments {
		if strings.HasPrefix(file.MIMEType, "image/") {
			label := model.Part{Text: fmt.Sprintf("<attachment name=%q/>\n", file.Name)}
			image := model.Part{Media: &model.Media{MIMEType: file.MIMEType, Data: file.Data}}
			message.Parts = append(message.Parts, label, image)
			continue
		}
		text := fmt.Sprintf("<attachment name=%q>\n%s\n</attachment>\n\n", file.Name, strings.TrimSuffix(string(file.Data), "\n"))
		message.Parts = append(message.Parts, model.Part{Text: text})
	}
	if created.Request.Relation != RelationAnswer {
		message.Parts = append(message.Parts, model.Part{Text: created.Request.Input})
	}
	return message
}
