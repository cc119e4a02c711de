// Package profile is the contract of a compiled profile: a prompt and a tool
// scope that another client runs.
package profile

import (
	"context"

	"github.com/agt/agt/index"
	"github.com/agt/agt/resources"
)

// Profile is a profile written in Go.
type Profile struct {
	Name        string
	Description string
	Tools       []string
	Arguments   []resources.Argument
	// Resolve makes the prompt. Required arguments are present in args.
	Resolve func(ctx context.Context, args map[string]string, knowledge Knowledge) (Prompt, error)
}

// Prompt is the start of a conversation.
type Prompt struct {
	System string `json:"system"`
	// Tools defaults to the profile's.
	Tools    []string  `json:"tools"`
	Messages []Message `json:"messages"`
}

// Message is an opening message, from "user" or "assistant".
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// Knowledge is the project's index, for reading.
type Knowledge interface {
	Search(ctx context.Context, query index.Query) ([]index.Result, error)
	// Get finds a document among sources, or among all if that is empty.
	Get(ctx context.Context, id string, sources []string) (index.Document, error)
	Sources(ctx context.Context) ([]index.SourceStatus, error)
}
