package resources

import (
	"slices"
	"strings"

	"github.com/agt/agt/resources/internal/tree"
)

// findCredentials warns of the literal credentials in n. It runs before other
// checks, whose excerpts must not show them.
func (p *parser) findCredentials(n *tree.Node, hint string) {
	var found []*tree.Node
	var visit func(key string, n *tree.Node)
	visit = func(key string, n *tree.Node) {
		if n.Kind == tree.String && len(found) < maxDiagnostics {
			replaceCredentials(key, n.Text, func(_, value string) string {
				if found = append(found, n); len(p.doc.secrets) < maxDiagnostics {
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
