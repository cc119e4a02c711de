package trust

import (
	"maps"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/digest"
	"github.com/agt/agt/engine/internal/program"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Server is needed to start or contact an MCP server.
func Server(s *layering.Snapshot, server *resources.Server) *Item {
	if server.Disabled || server.Origin.Layer == resources.LayerGlobal {
		return nil
	}
	files, described := hashFiles(s.Project.Root, program.OfServer(server, s.Project.Root))
	what := append(describeServer(server), described...)
	covered := []any{
		server.Transport, server.Command, server.Args, server.Cwd, server.Env, files,
		server.URL, server.BearerTokenEnvVar, server.HTTPHeaders, server.EnvHTTPHeaders, server.TrustReadOnlyHint,
	}
	if server.OAuth != nil {
		what = append(what, "logs in as "+server.OAuth.String())
	}
	covered = withAdded(covered, digest.Fields{
		"oauth":        server.OAuth,
		"roots":        server.Roots,
		"instructions": server.Instructions,
		"sandbox":      server.Sandbox,
	})
	return newItem("mcp/"+server.Ref(), server.Origin.Layer, server.Origin.At(), what, covered...)
}

func describeServer(server *resources.Server) []string {
	masked := server.Masked()
	var what []string
	if server.Transport == resources.TransportStdio {
		what = append(what, "starts "+server.Target()+" in "+masked.Cwd)
	} else {
		what = append(what, "connects to "+server.Target())
	}
	if server.Sandbox != nil {
		what = append(what, "keeps it in a sandbox that "+server.Sandbox.String())
	}
	for _, name := range slices.Sorted(maps.Keys(masked.Env)) {
		what = append(what, "sets "+name+"="+masked.Env[name])
	}
	names := variables(slices.Concat(server.Args, []string{server.URL}, slices.Collect(maps.Values(server.HTTPHeaders)))...)
	names = append(append(names, server.BearerTokenEnvVar), slices.Sorted(maps.Values(server.EnvHTTPHeaders))...)
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains([]string{"", "project", "cwd", "workspace"}, name) })
	if len(names) > 0 {
		what = append(what, "gives it $"+strings.Join(names, ", $"))
	}
	if len(server.Roots) > 0 {
		what = append(what, "offers it the roots "+strings.Join(server.Roots, ", "))
	}
	if server.Instructions {
		what = append(what, "gives the model its instructions")
	}
	if server.TrustReadOnlyHint {
		what = append(what, "believes it about which tools only read")
	}
	return what
}
