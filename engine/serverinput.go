package engine

import (
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/mcpclient"
)

// These events enclose a server's question during a call. The first has the question as its
// Text, and the second the answer's action, or "nobody". What the person wrote is not journalled.
const (
	EventInputAsked = journal.EventInputAsked
	EventInputGiven = journal.EventInputGiven
)

// ServerQuestion is what an MCP server asks of a person. It has the Server and its
// Message, and either the URL of a page to visit or the Fields of a form.
type ServerQuestion = mcpclient.Question

// FormField is one entry of a form: its Name, Title, Description, Type, Format, Choices
// and Default, and whether it is Required. Its Parse method reads what a person has typed.
type FormField = mcpclient.Field

// ServerAnswer is the reply to a [ServerQuestion]: an Action, and the Values of an accepted form.
// The zero value says that nobody could be asked.
type ServerAnswer = mcpclient.Answer

// The actions of a [ServerAnswer].
const (
	ActionAccept  = mcpclient.Accept
	ActionDecline = mcpclient.Decline
	// ActionDismiss says that the person made no choice.
	ActionDismiss = mcpclient.Dismiss
)

// ServerProgress says how far an MCP server has come with a call: the Server, what
// it is About, how much is Done of a Total that is 0 if unknown, and a Message.
type ServerProgress = mcpclient.Progress
