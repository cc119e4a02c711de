package cli

import "github.com/agt/agt/resources"

type schemaCmd struct {
	Kind string `arg:"" enum:"${kinds},policy" help:"${kinds} or policy."`
}

func (c schemaCmd) Run(a *app) error {
	schema, err := resources.FileSchema(resources.Kind(c.Kind))
	if err != nil {
		return err
	}
	_, err = a.out.Write(schema)
	return err
}
