package trust

import (
	"maps"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/program"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Server is needed to start or contact an MCP server.
func Server(s *layering.Snapshot, server *resources.Server) *Item {
	if server.Disabled || server.Origin.Layer != resources.LayerProject {
		return nil
	}
	files, described := hashFiles(s.Project.Root, program.OfServer(server, s.Project.Root))
	what := append(describeServer(server), described...)
	return newItem("mcp/"+server.Ref(), server.Origin.Layer, server.Origin.At(), what,
		server.Transport, server.Command, server.Args, server.Cwd, server.Env, files,
		server.URL, server.BearerTokenEnvVar, server.HTTPHeaders, server.EnvHTTPHeaders, server.TrustReadOnlyHint)
}

func describeServer(server *resources.Server) []string {
	masked := server.Masked()
	var what []string
	if server.Transport == resources.TransportStdio {
		what = append(what, "starts "+server.Target()+" in "+masked.Cwd)
	} else {
		what = append(what, "connects to "+server.Target())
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
	if server.TrustReadOnlyHint {
		what = append(what, "believes it about which tools only read")
	}
	return what
}
