package cli_test

import (
	"context"
	"strings"

	"github.com/agt/agt/cmd/cli"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

// A program with all of agt's commands, and one more tool for its agents.
func ExampleMain() {
	type words struct {
		Text string `json:"text"`
	}
	shout := tool.New(tool.Tool{Name: "go.shout", Version: "1", Needs: []resources.Capability{resources.ReadOnly}},
		func(_ context.Context, _ tool.Call, in words) (tool.Result, error) {
			return tool.Result{Text: strings.ToUpper(in.Text)}, nil
		})
	cli.Main(engine.Options{Tools: []tool.Tool{shout}})
}
