// Command agt runs AI agents that are defined by plain files in a repository.
package main

import (
	"github.com/agt/agt/cmd/cli"
	"github.com/agt/agt/engine"
)

// version is set when a release is built.
var version string

func main() { cli.Main(engine.Options{Version: version}) }
