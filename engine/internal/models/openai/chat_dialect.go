package openai

import (
	"github.com/agt/agt/engine/internal/models/wire"
	"github.com/agt/agt/engine/model"
)

// dialect is a set of ways in which a server departs from Chat Completions.
// They are learnt from its rejections, as a gateway's address does not say
// who is behind it.
type dialect uint32

const (
	oldTokenLimit   dialect = 1 << iota // max_tokens, not max_completion_tokens
	noStreamOptions                     // no stream_options: usage is sent anyway, or never
	shortCallIDs                        // ids that another provider gave are too long
	noUserAfterTool                     // an assistant message must come between a result and a user message
)

// dialectFor returns the departures that would avoid a rejection, if any.
func dialectFor(r wire.Report) dialect {
	var d dialect
	if r.RefusesField("max_completion_tokens") {
		d |= oldTokenLimit
	}
	if r.RefusesField("stream_options") {
		d |= noStreamOptions
	}
	if r.Mentions("tool call id", "tool_call_id", "].id") && r.Mentions("length") {
		d |= shortCallIDs
	}
	if r.Mentions("role 'user' after role 'tool'") {
		d |= noUserAfterTool
	}
	return d
}

// apply rewrites a request's fields as the server wants them.
func (d dialect) apply(body *chatRequest) {
	if d&oldTokenLimit != 0 {
		body.MaxTokens = body.MaxCompletionTokens
		body.MaxCompletionTokens = 0
	}
	if d&noStreamOptions != 0 {
		body.StreamOptions.IncludeUsage = false
	}
}

// rewrite returns messages as the server wants them. The messages of before precede them in the conversation.
func (d dialect) rewrite(messages, before []chatMessage) (items []any) {
	afterTool := len(before) > 0 && before[len(before)-1].Role == model.RoleTool
	for _, message := range messages {
		if d&shortCallIDs != 0 {
			message.shortenIDs()
		}
		if d&noUserAfterTool != 0 && afterTool && message.Role == model.RoleUser {
			items = append(items, chatMessage{Role: model.RoleAssistant, Content: "I have the results."})
		}
		items = append(items, message)
		afterTool = message.Role == model.RoleTool
	}
	return items
}

func (m *chatMessage) shortenIDs() {
	if m.ToolCallID != "" {
		m.ToolCallID = wire.ShortID(m.ToolCallID)
	}
	for i, call := range m.ToolCalls {
		m.ToolCalls[i].ID = wire.ShortID(call.ID)
	}
}
