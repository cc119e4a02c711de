package toolset

import (
	"fmt"

	"github.com/agt/agt/resources"
)

const instructionsLead = "\n\nThe MCP server "

// Instructions returns what the scope's servers may tell the model, to follow its system prompt.
func (set *Set) Instructions(s *Scope) string {
	text := set.assumedInstructions
	for _, server := range s.Servers() {
		if session := set.sessions[sessionKey(s.Snapshot, server)]; session != nil {
			text += instructionsOf(server, session.ModelInstructions())
		}
	}
	return text
}

func instructionsOf(server *resources.Server, text string) string {
	if text == "" {
		return ""
	}
	return instructionsHeading(server) + text
}

func instructionsHeading(server *resources.Server) string {
	return fmt.Sprintf("%s%q gives these instructions for its tools:\n\n", instructionsLead, server.Ref())
}
