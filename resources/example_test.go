package resources_test

import (
	"fmt"

	"github.com/agt/agt/resources"
)

func ExampleParseAgent() {
	agent, diags := resources.ParseAgent(resources.Source{
		File: ".ctx/agents/reviewer.toml",
		Data: []byte("[agent]\nname = \"reviewer\"\ntool = [\"search\"]\n"),
	})
	fmt.Println(agent.Name, agent.Execution.MaxTurns)
	for _, d := range diags {
		fmt.Println(d)
		fmt.Println(d.Hint)
	}
	// Output:
	// reviewer 12
	// .ctx/agents/reviewer.toml:3:1: error: unknown key "tool" in [agent]
	// did you mean "tools"?
}

func ExampleEditTOML() {
	edited, err := resources.EditTOML([]byte("[agent]\ntools = [\"search\"] # keep this short\n"),
		resources.Append("get", "agent", "tools"),
		resources.Set(4, "agent", "execution", "max_turns"))
	if err != nil {
		fmt.Println(err)
	}
	fmt.Print(string(edited))
	// Output:
	// [agent]
	// tools = ["search", "get"] # keep this short
	//
	// [agent.execution]
	// max_turns = 4
}
