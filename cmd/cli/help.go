package cli

import "github.com/alecthomas/kong"

const firstSteps = `To begin, in your repository:

    agt init
    agt agent create coder --template coder
    agt agent chat coder`

// arrangeHelp opens the main help with the first steps, and puts each command's own flags before the common ones.
func arrangeHelp(k *kong.Kong) error {
	k.Model.Detail = firstSteps
	k.Model.HelpFlag.Help = "Show this help."
	common := &kong.Group{Key: "common", Title: "Flags of every command:"}
	for _, flag := range k.Model.Flags {
		flag.Group = common
	}
	return nil
}
