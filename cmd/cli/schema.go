package cli

import (
	"os"

	"github.com/agt/agt/resources"
)

type schemaCmd struct {
	Kind string `arg:"" enum:"agent,profile,tool,mcp,schedule,config,policy" help:"agent, profile, tool, mcp, schedule, config or policy."`
}

func (c schemaCmd) Run() error {
	schema, err := resources.FileSchema(resources.Kind(c.Kind))
	if err == nil {
		_, err = os.Stdout.Write(schema)
	}
	return err
}
