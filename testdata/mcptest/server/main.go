// Command server is the MCP test server, for benchmarks and trials by hand.
package main

import "github.com/agt/agt/testdata/mcptest"

func main() { mcptest.Main() }
