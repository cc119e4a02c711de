package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/authority"
	"github.com/agt/agt/engine/internal/builtin"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// implementations returns the tools that come with the program, as they work
// under a snapshot. It does no I/O.
func (e *Engine) implementations(snapshot *layering.Snapshot) []tool.Tool {
	knowledge := Knowledge{engine: e, pinned: snapshot}
	tools := builtin.Tools(builtin.Host{
		Root: e.project.Root, GlobalDir: e.project.GlobalDir, DataDir: e.project.DataDir(),
		Environ: e.options.Environ, Knowledge: knowledge, Protected: e.protected,
	})
	tools = append(tools, resourceTools{e}.all()...)
	for _, t := range e.options.Tools {
		t.Implementation = cmp.Or(t.Implementation, t.Name)
		tools = append(tools, t)
	}
	for _, script := range e.options.Scripts {
		tools = append(tools, e.scriptTool(&script, knowledge))
	}
	return tools
}

// protected returns what file tools must not write: the files that say what agents may do.
func (e *Engine) protected() []string {
	paths := append(e.project.ResourceDirs(), e.project.ConfigFile, e.project.Abs("config/ctx.toml"))
	for _, name := range authority.Programs(e.Snapshot()) {
		if info, err := os.Stat(e.project.Abs(name)); err == nil && !info.IsDir() {
			paths = append(paths, e.project.Abs(name))
		}
	}
	for _, entry := range e.Snapshot().Entries {
		for _, file := range entry.Files {
			paths = append(paths, e.project.Abs(file))
		}
	}
	return paths
}

func (e *Engine) newCatalog() (layering.Catalog, error) {
	catalog := layering.Catalog{Providers: slices.Sorted(maps.Keys(e.providers()))}
	for _, t := range e.options.Tools {
		if err := checkHostTool(t); err != nil {
			return catalog, err
		}
	}
	for _, t := range e.implementations(nil) {
		if slices.ContainsFunc(catalog.Implementations, func(other layering.Implementation) bool { return other.Tool == t.Name }) {
			return catalog, fmt.Errorf("tool %q is registered twice", t.Name)
		}
		catalog.Implementations = append(catalog.Implementations, layering.Implementation{
			Name: t.Implementation, Tool: t.Name, Description: t.Description,
			InputSchema: t.InputSchema, ConfigSchema: t.ConfigSchema, Needs: t.Needs, Enforces: t.Enforces,
		})
	}
	for _, p := range e.options.Profiles {
		catalog.Profiles = append(catalog.Profiles, p.Name)
	}
	return catalog, nil
}

func checkHostTool(t tool.Tool) error {
	var problem string
	switch {
	case !strings.HasPrefix(t.Name, "go.") || !strings.HasPrefix(cmp.Or(t.Implementation, t.Name), "go."):
		problem = `a name that begins with "go."`
	case t.Version == "":
		problem = "a Version"
	case len(t.Needs) == 0 || slices.ContainsFunc(t.Needs, func(c resources.Capability) bool { return !slices.Contains(resources.Capabilities(), c) }):
		problem = "Needs, from resources.Capabilities"
	case t.Run == nil || !json.Valid(t.InputSchema):
		problem = "Run and InputSchema, which tool.New fills in"
	default:
		return nil
	}
	return fmt.Errorf("compiled tool %q needs %s", t.Name, problem)
}
