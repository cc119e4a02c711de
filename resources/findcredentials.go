package resources

import (
	"slices"
	"strings"

	"github.com/agt/agt/resources/internal/tree"
)

// The hints for a literal credential. The second is for values in which agt expands variables.
const (
	keepOutOfFiles   = "keep it in an environment variable, and out of files"
	referToVariables = "keep it in an environment variable, and write ${NAME} here"
)

// findCredentials warns of the literal credentials in n, and remembers them so that
// later diagnostics mask them. It must therefore run before the other checks.
func (p *parser) findCredentials(n *tree.Node, hint string) {
	var found []*tree.Node
	var visit func(key string, n *tree.Node)
	visit = func(key string, n *tree.Node) {
		if n.Kind == tree.String && len(found) < maxDiagnostics {
			replaceCredentials(key, n.Text, func(_, value string) string {
				found = append(found, n)
				if len(p.doc.secrets) < maxDiagnostics {
					p.doc.secrets = append(p.doc.secrets, value)
				}
				return ""
			})
		}
		for i, c := range n.Children {
			switch {
			case n.Key == "env_http_headers": // its values name variables
				visit("", c)
			case n.Kind == tree.Array && i > 0:
				visit(flagName(n.Children[i-1].Text), c)
			default:
				visit(c.Key, c)
			}
		}
	}
	if n != nil {
		visit("", n)
	}
	for _, n := range slices.Compact(found) {
		p.warnf(n.Start, hint, "this looks like a literal credential")
	}
}

// flagName returns arg if it is a flag whose value may follow, and else "".
func flagName(arg string) string {
	if strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") {
		return arg
	}
	return ""
}
