package engine

import (
	"encoding/json"

	"github.com/agt/agt/engine/internal/mcpclient"
	"github.com/agt/agt/engine/internal/servers"
)

// What the methods of [Servers] take and return.
type (
	// LoginOptions says how to log in: Visit, which gets a person to a page; and
	// optionally ClientID, ClientSecret, Scopes and the Port to come back to.
	LoginOptions = mcpclient.LoginOptions
	// ServerArguments are a JSON object, and over that Pairs of KEY=VALUE, which the tool's schema types.
	ServerArguments = servers.Arguments
	// ServerResult has a call's Result, whether that IsError, then the server's Stderr, and how long it Took.
	ServerResult = servers.Answer
	// ServerPrompt has a Name, a Description and Arguments.
	ServerPrompt = mcpclient.Prompt
	// FilledPrompt has Messages, each with a Role, its Content and a method Text.
	FilledPrompt = mcpclient.FilledPrompt
	// ServerResource has a URI or a URITemplate, and a Name, Description and MIMEType.
	ServerResource = mcpclient.Resource
	// ResourceContents has a URI, a MIMEType, and Text or a Blob in base64.
	ResourceContents = mcpclient.Contents
	// ServerNames has the Tools and Prompts, each with its parameters, and the URIs of the Resources.
	ServerNames = servers.Names
	// ServerParameter has a Name, and perhaps Values to choose from.
	ServerParameter = servers.Parameter
	// TraceLine has a Time, a Text, and a Kind: "sent", "received", "stderr", or "stray" for output that is no message.
	TraceLine = mcpclient.TraceLine
)

// Probe is what a server offers.
type Probe struct {
	Server       string `json:"server"`
	Product      string `json:"product,omitempty"`
	Protocol     string `json:"protocol"`
	Instructions string `json:"instructions"`
	// Tools are those that allow_tools and deny_tools admit.
	Tools []ProbedTool `json:"tools"`
	// Withheld are the tools whose schemas cannot be used: a Name and a Reason each.
	Withheld          []mcpclient.Withheld `json:"withheld"`
	Prompts           []ServerPrompt       `json:"prompts"`
	Resources         []ServerResource     `json:"resources"`
	ResourceTemplates []ServerResource     `json:"resource_templates"`
	// Warnings include missing descriptions, and what major model APIs and clients would refuse.
	Warnings []string `json:"warnings"`
}

// ProbedTool is a tool as its server describes it.
type ProbedTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"`
	// ReadOnly is the server's own claim.
	ReadOnly bool `json:"read_only"`
	// Tokens estimates what offering the tool adds to each request to a model.
	Tokens int `json:"tokens"`
}

// Parameters returns the tool's arguments as [Servers.Call] types them, each with its Description, Types and whether it is Required.
func (t ProbedTool) Parameters() []ServerParameter { return servers.ParametersOf(t.InputSchema) }

// LockResult compares a server's tools with its lock.
type LockResult struct {
	Server string `json:"server"`
	File   string `json:"file"`
	Tools  int    `json:"tools"`
	// Missing says that the server had no lock.
	Missing bool `json:"missing"`
	// Changes name a Tool and its Change each: "added", "removed", or "changed", with a Diff.
	Changes  []mcpclient.Drift `json:"changes"`
	Warnings []string          `json:"warnings"`
}

// describe masks a report's credentials, and leaves no list nil. No report gives nil.
func (s Servers) describe(report *servers.Report) *Probe {
	if report == nil {
		return nil
	}
	probe := &Probe{
		Server:            report.Server,
		Product:           report.Product,
		Protocol:          report.Protocol,
		Instructions:      report.Instructions,
		Tools:             []ProbedTool{},
		Withheld:          append([]mcpclient.Withheld{}, report.Withheld...),
		Prompts:           append([]ServerPrompt{}, report.Prompts...),
		Resources:         append([]ServerResource{}, report.Resources...),
		ResourceTemplates: append([]ServerResource{}, report.Templates...),
		Warnings:          append([]string{}, report.Warnings...),
	}
	secrets := s.engine.secrets()
	for _, t := range report.Tools {
		probe.Tools = append(probe.Tools, ProbedTool{
			Name:        t.Name,
			Description: secrets.Redact(t.Description),
			InputSchema: secrets.RedactJSON(t.InputSchema),
			ReadOnly:    t.ReadOnlyHint(),
			Tokens:      servers.Tokens(report.Server, t),
		})
	}
	return probe
}
