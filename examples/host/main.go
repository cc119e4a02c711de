// Command host is agt with additions of its own: a tool, a Lua tool, a
// profile, a model provider and a policy. It has every command that agt has.
package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/agt/agt/cmd/cli"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/engine/profile"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

func main() {
	cli.Main(engine.Options{
		Tools:     []tool.Tool{fare()},
		Scripts:   []resources.ScriptTool{{Name: "announce", Script: resources.Script{Source: announce}}},
		Profiles:  []profile.Profile{purser()},
		Providers: map[string]model.Provider{"clerk": func(model.Settings) (model.Model, error) { return clerk{}, nil }},
		Policy:    &resources.Policy{Deny: []resources.Capability{resources.ProcessExecute}},
	})
}

type party struct {
	Adults   int `json:"adults" jsonschema:"passengers aged 16 or over"`
	Children int `json:"children,omitempty" jsonschema:"passengers under 16"`
}

// fare is a tool whose schema comes from a Go type.
func fare() tool.Tool {
	return tool.New(tool.Tool{
		Name:        "go.fare",
		Description: "Work out the fare for a party",
		Version:     "1",
		Needs:       []resources.Capability{resources.ReadOnly},
	}, func(_ context.Context, _ tool.Call, p party) (tool.Result, error) {
		return tool.Result{Text: fmt.Sprintf("%d euros", 12*p.Adults+5*p.Children)}, nil
	})
}

const announce = `
tool = {
    description = "Word an announcement for the quay",
    parameters = { { name = "text", type = "string", required = true } },
}
function tool.execute(params) return "Attention please: " .. params.text end
`

func purser() profile.Profile {
	return profile.Profile{
		Name:        "purser",
		Description: "Answers questions about fares",
		Tools:       []string{"go.fare"},
		Arguments:   []resources.Argument{{Name: "route", Description: "The crossing", Required: true}},
		Resolve: func(_ context.Context, args map[string]string, _ profile.Knowledge) (profile.Prompt, error) {
			return profile.Prompt{System: "You sell tickets for " + args["route"] + ". Get every price from go.fare."}, nil
		},
	}
}

// clerk is the smallest of models: it passes its input to the agent's first
// tool as the arguments, and answers with the result.
type clerk struct{}

func (clerk) Generate(_ context.Context, req model.Request) (model.Response, error) {
	last := req.Messages[len(req.Messages)-1]
	var reply model.Part
	switch {
	case last.Role == model.RoleTool:
		reply.Text = last.Parts[0].Result.Text
	case len(req.Tools) > 0:
		reply.Call = &model.Call{Tool: req.Tools[0].Name, Arguments: strings.TrimSpace(last.Text())}
	default:
		reply.Text = "I have no tool."
	}
	return model.Response{Message: model.Message{Role: model.RoleAssistant, Parts: []model.Part{reply}}}, nil
}
