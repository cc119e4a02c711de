package acp

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
)

// option returns a choice of a permission request. Its kind is also its id.
func option(kind protocol.PermissionOptionKind, name string) protocol.PermissionOption {
	return protocol.PermissionOption{OptionId: protocol.PermissionOptionId(kind), Kind: kind, Name: name}
}

// choose returns the kind of the option that the person picks. If there is no answer, the turn
// stops, and choose returns "" only once ctx has ended, so that nobody is recorded as having said no.
func (t *turn) choose(
	ctx context.Context, call protocol.ToolCallUpdate, options ...protocol.PermissionOption,
) protocol.PermissionOptionKind {
	request := protocol.RequestPermissionRequest{SessionId: t.id, ToolCall: call, Options: options}
	response, err := t.server.editor.RequestPermission(ctx, request)
	switch {
	case ctx.Err() != nil:
		// The turn was stopped, or another process has decided.
	case err != nil:
		t.stop(fmt.Errorf("the editor could not ask for permission: %w", err))
	case response.Outcome.Selected == nil:
		t.stop(nil)
	default:
		picked := response.Outcome.Selected.OptionId
		for _, offered := range options {
			if offered.OptionId == picked {
				return offered.Kind
			}
		}
		t.stop(fmt.Errorf("the editor answered with the option %q, which was not offered", picked))
	}
	<-ctx.Done()
	return ""
}

// review puts a call to the person, unless they have allowed its tool for the session.
func (t *turn) review(ctx context.Context, approval engine.Approval) engine.Reply {
	call := t.view.preview(approval)
	return t.approved.Review(approval, func() engine.Reply { return t.askPermission(ctx, approval, call) })
}

func (t *turn) askPermission(ctx context.Context, approval engine.Approval, call protocol.ToolCallUpdate) engine.Reply {
	options := []protocol.PermissionOption{option(protocol.PermissionOptionKindAllowOnce, "Allow once")}
	if !approval.NeedsPerson {
		lasting := "session"
		if approval.Root != "" {
			lasting = "message"
		}
		options = append(options, option(protocol.PermissionOptionKindAllowAlways, "Allow "+approval.Tool+" for this "+lasting))
	}
	options = append(options, option(protocol.PermissionOptionKindRejectOnce, "Deny"))
	switch t.choose(ctx, call, options...) {
	case protocol.PermissionOptionKindAllowOnce:
		return engine.Reply{Answer: engine.AnswerYes}
	case protocol.PermissionOptionKindAllowAlways:
		return engine.Reply{Answer: engine.AnswerYesToTool}
	default:
		return engine.Reply{Answer: engine.AnswerNo}
	}
}

// settleUncertain offers to go on after calls that were cut off, and reports whether the last run has been ended for that.
// It never offers to record an outcome: some editors are set to pick the first option without asking.
func (t *turn) settleUncertain(ctx context.Context) bool {
	run, _, err := t.engine.Runs().Get(ctx, t.last)
	if err != nil {
		return false
	}
	var calls []string
	for _, call := range run.TreeCallsWith(engine.CallUncertain) {
		calls = append(calls, title(call))
	}
	id := protocol.ToolCallId(rand.Text())
	heading := "Go on after a call that was cut off?"
	content := []protocol.ToolCallContent{
		prose("This may or may not have taken effect. If you go on, the model is told so."),
		verbatim(strings.Join(calls, "\n")),
	}
	t.update(protocol.StartToolCall(id, heading,
		protocol.WithStartStatus(protocol.ToolCallStatusPending), protocol.WithStartContent(content)))
	request := protocol.ToolCallUpdate{ToolCallId: id, Title: protocol.PatchSet(heading), Content: protocol.PatchSet(content)}
	goOn := option(protocol.PermissionOptionKindAllowOnce, "Go on")
	notYet := option(protocol.PermissionOptionKindRejectOnce, "Not yet")
	if t.choose(ctx, request, goOn, notYet) != goOn.Kind {
		t.update(protocol.UpdateToolCall(id, protocol.WithUpdateStatus(protocol.ToolCallStatusFailed)))
		return false
	}
	t.update(protocol.UpdateToolCall(id, protocol.WithUpdateStatus(protocol.ToolCallStatusCompleted)))
	_, err = t.engine.Runs().Cancel(ctx, run.ID)
	return err == nil
}

// ask puts the model's question in a form. With no answer the run waits, and the next prompt answers it.
func (t *turn) ask(ctx context.Context, question engine.Question) (string, error) {
	field := func(title string, choices []string) protocol.ElicitationPropertySchema {
		return protocol.ElicitationPropertySchema{
			String: &protocol.ElicitationPropertySchemaString{Type: "string", Title: &title, Enum: choices},
		}
	}
	fields := map[string]protocol.ElicitationPropertySchema{"text": field("Your answer", nil)}
	if len(question.Choices) > 0 {
		fields["choice"] = field("Choose one", question.Choices)
		fields["text"] = field("Or answer in your own words", nil)
	}
	response, err := t.server.editor.CreateElicitation(ctx, protocol.CreateElicitationRequest{
		Form: &protocol.CreateElicitationForm{
			Mode:            "form",
			Message:         render.Escape(strings.TrimPrefix(question.Agent+": "+question.Text, ": ")),
			RequestedSchema: protocol.ElicitationSchema{Type: "object", Properties: fields},
			Session:         &protocol.ElicitationSessionScope{SessionId: t.id},
		},
	})
	if err != nil || response.Accept == nil {
		return "", err
	}
	var answers []string
	for _, name := range []string{"choice", "text"} {
		if value := response.Accept.Content[name].String; value != nil {
			answers = append(answers, string(*value))
		}
	}
	return strings.TrimSpace(strings.Join(answers, "\n")), nil
}
