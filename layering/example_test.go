package layering_test

import (
	"fmt"
	"log"
	"testing/fstest"

	"github.com/agt/agt/layering"
)

func Example() {
	project, err := layering.Locate(".", layering.Options{NoGlobal: true})
	if err != nil {
		log.Fatal(err)
	}
	// Load reads the disk; LoadFS takes any other tree.
	snapshot := project.LoadFS(fstest.MapFS{
		".ctx/agents/reviewer.toml": {Data: []byte(`[agent]
name = "reviewer"
tools = ["serch"]

[prompt]
system = "Review the change."
`)},
	}, layering.Catalog{Implementations: []layering.Implementation{{Tool: "search"}}})

	for _, d := range snapshot.Diagnostics {
		fmt.Println(d)
		fmt.Println(d.Hint)
	}
	// Output:
	// .ctx/agents/reviewer.toml:3:10: error: unknown tool "serch"
	// did you mean "search"?
}
