package acp

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"sync"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/agt/agt/engine"
)

// view shows one run in the editor: as it goes, or again from its log.
type view struct {
	session *session
	// fromLog says that the run is an earlier one.
	fromLog bool

	mu sync.Mutex
	// streamed says that text has come since the model's last turn ended.
	streamed bool
	// said is the text of that last turn.
	said string
	// inText says that the latest thing shown is text, which the next must stand apart from.
	inText bool
	// open holds the calls that are shown and have not ended.
	open map[protocol.ToolCallId]*shownCall
}

func newView(s *session) *view { return &view{session: s, open: map[protocol.ToolCallId]*shownCall{}} }

// text shows a piece of the model's text as it arrives.
func (v *view) text(piece string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.streamed {
		v.session.update(protocol.UpdateAgentMessageText(piece))
		return
	}
	v.paragraph(piece)
	v.streamed = piece != ""
}

// paragraph begins a new paragraph, since editors join all the text that comes in a row.
func (v *view) paragraph(text string) {
	if text == "" {
		return
	}
	if v.inText {
		text = "\n\n" + text
	}
	v.session.update(protocol.UpdateAgentMessageText(text))
	v.inText = true
}

// note shows a line of agt's own as a quotation, to tell it from the model's text.
func (v *view) note(text string) {
	v.paragraph("> " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n> "))
}

func (v *view) showWarnings() {
	for _, warning := range v.session.takeWarnings() {
		v.note("Warning: " + warning)
	}
}

func (v *view) event(run *engine.Run, event engine.Event) {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch {
	case event.Type == engine.EventCreated:
		v.showInput(event)
	case event.Type == engine.EventTurn:
		v.showTurn(run, event)
	case event.Type == engine.EventNote:
		v.note(event.Text)
	case len(event.Changed) > 0:
		v.note("Changed since the last message: " + strings.Join(event.Changed, ", ") + ".")
	case event.Type == engine.EventSummary:
		v.note("The older messages were summarised, to fit the model's context window.")
	case event.Type == engine.EventFallback:
		v.note("The fallback " + event.Model + " takes this turn: " + event.Text)
	case event.Call != "":
		v.showProgress(run, event)
	}
	if !v.streamed {
		v.showWarnings()
	}
}

// childEvent shows the calls of a delegated run, among which are those that the person is asked about. Its text is for its lead.
func (v *view) childEvent(run *engine.Run, event engine.Event) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if event.Call != "" {
		v.showProgress(run, event)
	}
}

// showInput is reached only from a log: a run's first event is stored before anyone listens.
func (v *view) showInput(created engine.Event) {
	v.session.update(protocol.UpdateUserMessageText(created.Request.Input))
	for _, file := range created.Attachments {
		if strings.HasPrefix(file.MIMEType, "image/") {
			image := protocol.ImageBlock(base64.StdEncoding.EncodeToString(file.Data), file.MIMEType)
			v.session.update(protocol.UpdateUserMessage(image))
		}
	}
}

func (v *view) showTurn(run *engine.Run, turn engine.Event) {
	streamed := v.streamed
	v.streamed = false
	if turn.Message == nil {
		return
	}
	v.said = turn.Message.Text()
	if !streamed {
		v.paragraph(v.said)
	}
	for _, call := range turn.Message.Calls() {
		v.show(run.ID, run.Call(call.ID), implementationOf(run, call.Tool))
	}
}

// show returns a call as the editor has it, and announces it first if it is new.
func (v *view) show(run string, call *engine.Call, implementation string) *shownCall {
	id := callID(run, call.ID)
	if v.open[id] == nil {
		v.open[id] = describeCall(id, call, implementation, v.session.root())
		v.session.update(v.open[id].announcement())
		v.inText = false
	}
	return v.open[id]
}

func (v *view) showProgress(run *engine.Run, event engine.Event) {
	recorded := run.Call(event.Call)
	if recorded == nil {
		return
	}
	call := v.show(run.ID, recorded, implementationOf(run, recorded.Tool))
	switch {
	case event.Type == engine.EventCallStarted:
		v.session.update(protocol.UpdateToolCall(call.id, protocol.WithUpdateStatus(protocol.ToolCallStatusInProgress)))
	case event.Result != nil && event.Outcome == engine.CallCompleted:
		v.end(call, protocol.ToolCallStatusCompleted, event.Result.Text)
	case event.Result != nil && event.Outcome != engine.CallUncertain:
		v.end(call, protocol.ToolCallStatusFailed, event.Result.Text)
	}
}

// end shows a call's result. Its diffs stay only if the change was made.
func (v *view) end(call *shownCall, status protocol.ToolCallStatus, result string) {
	delete(v.open, call.id)
	content := []protocol.ToolCallContent{verbatim(shorten(result))}
	if status == protocol.ToolCallStatusCompleted {
		content = append(call.diffs, content...)
	}
	v.session.update(protocol.UpdateToolCall(call.id, protocol.WithUpdateStatus(status), protocol.WithUpdateContent(content)))
}

// preview returns all that a person is asked to allow, with nothing cut.
func (v *view) preview(approval engine.Approval) protocol.ToolCallUpdate {
	v.mu.Lock()
	defer v.mu.Unlock()
	call := &engine.Call{ID: approval.Call, Tool: approval.Tool, Arguments: string(approval.Arguments)}
	return v.show(approval.Run, call, approval.Implementation).preview(approval, v.session.root())
}

// finish ends the calls that a run has left open, and says how it stopped.
func (v *view) finish(run *engine.Run) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, member := range run.Tree() {
		v.endCalls(member)
	}
	if run.Question != nil && run.Status != engine.RunCancelled {
		v.showQuestion(*run.Question)
	}
	// A harness may give an answer that was no turn's text.
	if run.Question == nil && !v.streamed && v.said == "" {
		v.paragraph(run.Output)
	}
	v.showWarnings()
	for _, line := range v.endingNotes(run) {
		v.note(line)
	}
}

func (v *view) endCalls(run *engine.Run) {
	for _, call := range run.Calls {
		shown := v.open[callID(run.ID, call.ID)]
		switch {
		case shown == nil:
		case run.Question != nil && run.Question.Call == call.ID && run.Status != engine.RunCancelled:
			v.end(shown, protocol.ToolCallStatusCompleted, "Asked.")
		case call.Child != "":
			v.end(shown, protocol.ToolCallStatusFailed, "The agent was stopped before it had answered.")
		case call.Status == engine.CallUncertain || call.Status == engine.CallRunning:
			v.end(shown, protocol.ToolCallStatusFailed, "This call was cut off. It may or may not have taken effect.")
		default:
			v.end(shown, protocol.ToolCallStatusFailed, "This call was not made, because the run stopped first.")
		}
	}
}

func (v *view) showQuestion(question engine.Question) {
	if question.Agent != "" {
		v.note("Agent " + question.Agent + " asks:")
	}
	v.paragraph(question.Text)
	if len(question.Choices) > 0 {
		v.paragraph("- " + strings.Join(question.Choices, "\n- "))
	}
	v.note("Your next message answers this question.")
}

// endingNotes says what would let the denied calls run, and why a run has no answer if it has none.
func (v *view) endingNotes(run *engine.Run) []string {
	var notes []string
	for _, call := range run.TreeCallsWith(engine.CallDenied) {
		note := fmt.Sprintf("To let `%s` run: %s", call.Tool, call.Remedy)
		if call.Approval == "" && call.Remedy != "" && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	switch {
	case run.Question != nil || run.Status == engine.RunCancelled:
	case modelFailed(run) && !v.fromLog:
		// The editor shows the error with which the prompt is answered.
	case run.Status == engine.RunCompleted:
		if strings.TrimSpace(run.Output) == "" {
			notes = append(notes, "The model ended with an empty answer.")
		}
	case len(run.TreeCallsWith(engine.CallUncertain)) > 0:
		notes = append(notes, "A call was cut off, and may or may not have taken effect. Check, then send a message to go on.")
	case run.Live:
		notes = append(notes, fmt.Sprintf("Another process is still working on run %s.", run.ID))
	default:
		why := strings.TrimSuffix(cmp.Or(run.Detail, "agt was stopped before it had an answer"), ".")
		notes = append(notes, fmt.Sprintf("Stopped: %s. Send a message to go on.", why))
	}
	return notes
}
