// Package extractive is the model that needs no key or network. It is not a
// language model: it searches, reads the best results, and quotes them.
package extractive

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agt/agt/engine/model"
)

const (
	searchImplementation = "builtin.retrieval.search"
	getImplementation    = "builtin.retrieval.get"

	maxQueryRunes = 1000
	// maxHits is how many search results are read.
	maxHits = 4
)

// New is the provider "extractive". It has no settings.
func New(model.Settings) (model.Model, error) { return extractive{}, nil }

type extractive struct{}

// Generate searches in the first turn, reads in the second and then answers.
// It keeps no state: it works out from the request how far it has come.
func (extractive) Generate(ctx context.Context, req model.Request) (model.Response, error) {
	if err := ctx.Err(); err != nil {
		return model.Response{}, err
	}
	c := readConversation(req)
	message := model.Message{Role: model.RoleAssistant}
	switch c.turns {
	case 0:
		message.Parts = c.searchCalls()
	case 1:
		message.Parts = c.getCalls()
	}
	if len(message.Parts) == 0 {
		answer := c.answer()
		message.Parts = []model.Part{{Text: answer}}
		if req.OnText != nil {
			req.OnText(answer)
		}
	}
	return model.Response{Message: message}, nil
}

// conversation is what has happened since the question was asked.
type conversation struct {
	question       string
	searches, gets []model.Tool
	turns          int
	hits           []hit
	failures       []string
}

func readConversation(req model.Request) conversation {
	var c conversation
	var calls []model.Call
	for _, message := range req.Messages {
		switch message.Role {
		case model.RoleUser:
			c = conversation{question: shorten(strings.TrimSpace(message.Text()), maxQueryRunes)}
		case model.RoleAssistant:
			c.turns++
			calls = message.Calls()
		case model.RoleTool:
			c.addResults(calls, message.Parts)
		}
	}
	for _, tool := range req.Tools {
		switch tool.Implementation {
		case searchImplementation:
			c.searches = append(c.searches, tool)
		case getImplementation:
			c.gets = append(c.gets, tool)
		}
	}
	return c
}

// addResults records the results of one turn. It relies on their order: result i
// answers call i, and in the second turn call i reads hit i.
func (c *conversation) addResults(calls []model.Call, results []model.Part) {
	for i, part := range results[:min(len(results), len(calls))] {
		switch result := part.Result; {
		case result == nil:
		case c.turns > 1:
			if i < len(c.hits) && !result.IsError {
				c.hits[i].lines = readLines(result.Text)
			}
		case result.IsError:
			c.failures = append(c.failures, result.Text)
		default:
			hits, ok := readHits(result.Text, calls[i].Tool)
			if !ok {
				c.failures = append(c.failures, "its output was cut before the first result; raise max_output_bytes in its binding")
			}
			c.addHits(hits)
		}
	}
}

// addHits keeps the best hits of all searches: first the top hit of each, then the second, and so on.
func (c *conversation) addHits(hits []hit) {
	for _, h := range hits {
		isSame := func(known hit) bool { return known.ID == h.ID && known.StartLine == h.StartLine }
		if !slices.ContainsFunc(c.hits, isSame) {
			c.hits = append(c.hits, h)
		}
	}
	slices.SortStableFunc(c.hits, func(a, b hit) int { return a.rank - b.rank })
	c.hits = c.hits[:min(len(c.hits), maxHits)]
}

func (c conversation) searchCalls() []model.Part {
	if c.question == "" {
		return nil
	}
	var parts []model.Part
	for i, tool := range c.searches {
		parts = append(parts, call(fmt.Sprintf("search_%d", i+1), tool, map[string]any{"query": c.question}))
	}
	return parts
}

func (c conversation) getCalls() []model.Part {
	if len(c.gets) == 0 {
		return nil
	}
	var parts []model.Part
	for i, h := range c.hits {
		arguments := map[string]any{"id": h.ID}
		if h.StartLine > 0 && h.EndLine >= h.StartLine {
			arguments["start_line"], arguments["end_line"] = h.StartLine, h.EndLine
		}
		// "docs.get" is the likeliest to read what "docs.search" found.
		tool := slices.MaxFunc(c.gets, func(a, b model.Tool) int {
			return commonPrefix(a.Name, h.tool) - commonPrefix(b.Name, h.tool)
		})
		parts = append(parts, call(fmt.Sprintf("get_%d", i+1), tool, arguments))
	}
	return parts
}

// call returns a call of the tool. It leaves out the arguments that the tool's
// schema lacks, such as those that a binding has fixed.
func call(id string, tool model.Tool, arguments map[string]any) model.Part {
	var schema struct{ Properties map[string]json.RawMessage }
	_ = json.Unmarshal(tool.InputSchema, &schema) // no schema, no arguments
	maps.DeleteFunc(arguments, func(name string, _ any) bool { return schema.Properties[name] == nil })
	data, _ := json.Marshal(arguments) // strings and numbers always encode
	return model.Part{Call: &model.Call{ID: id, Tool: tool.Name, Arguments: string(data)}}
}

func commonPrefix(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
