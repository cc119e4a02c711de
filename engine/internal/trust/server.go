package trust

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Server is needed to start or contact an MCP server.
func Server(s *layering.Snapshot, server *resources.Server) *Item {
	if server.Disabled || server.Origin.Layer != resources.LayerProject {
		return nil
	}
	files := namedFiles(s.Project.Root, server)
	what := describeServer(server)
	if len(files) > 0 {
		what = append(what, "with the project's "+strings.Join(slices.Sorted(maps.Keys(files)), ", ")+" as it is now")
	}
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

// namedFiles hashes the project's files that the command or an argument names:
// whole, after a flag's "=", or as a word of a shell line.
func namedFiles(root string, server *resources.Server) map[string]string {
	if server.Transport != resources.TransportStdio {
		return nil
	}
	cwd := strings.ReplaceAll(server.Cwd, "${project}", root)
	places := map[string]string{"project": root, "cwd": cwd, "workspace": cwd}
	files := map[string]string{}
	for _, arg := range append([]string{server.Command}, server.Args...) {
		if expanded, err := resources.Expand(arg, func(name string) (string, bool) { return places[name], true }); err == nil {
			arg = expanded
		}
		words := strings.FieldsFunc(arg, func(r rune) bool { return strings.ContainsRune("= \t\n\"';&|", r) })
		for _, path := range append(words, arg) {
			if !filepath.IsAbs(path) {
				path = filepath.Join(cwd, path)
			}
			// A link in the project counts, wherever it leads.
			rel, ok := within(root, filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path)))
			if !ok {
				continue
			}
			if hash, ok := hashFile(path); ok {
				files[filepath.ToSlash(rel)] = hash
			}
		}
	}
	return files
}
