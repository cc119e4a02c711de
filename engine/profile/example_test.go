package profile_test

import (
	"context"
	"fmt"

	"github.com/agt/agt/engine/profile"
	"github.com/agt/agt/resources"
)

func ExampleProfile() {
	purser := profile.Profile{
		Name:      "purser",
		Tools:     []string{"search", "get"},
		Arguments: []resources.Argument{{Name: "route", Required: true}},
		Resolve: func(_ context.Context, args map[string]string, _ profile.Knowledge) (profile.Prompt, error) {
			return profile.Prompt{System: "You sell tickets for " + args["route"] + "."}, nil
		},
	}
	prompt, err := purser.Resolve(context.Background(), map[string]string{"route": "the north crossing"}, nil)
	fmt.Println(prompt.System, err)
	// Output: You sell tickets for the north crossing. <nil>
}
