package layering

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agt/agt/resources"
)

// mergeConfig makes the effective config, without models that cannot work.
func (r *resolver) mergeConfig() {
	var files []*resources.ConfigFile
	for _, c := range r.configs {
		if c.Version == "" {
			r.unparsed = append(r.unparsed, errorsOf(c.diagnostics, c.ID)...)
		}
		if parsed := r.checkSharedConfig(c); parsed != nil {
			files = append(files, parsed)
		}
	}
	r.snapshot.Config = resources.MergeConfig(files...)
	r.checkEmbedding()
	providers := r.snapshot.catalog.Providers
	for alias, m := range r.snapshot.Config.Models {
		i := r.configIndex(m.Origin.File)
		if i < 0 || r.shared || slices.Contains(providers, m.Provider) {
			continue
		}
		choices := "use one of " + join(providers) + `; any OpenAI-compatible server is "openai" with a base_url`
		hint := cmp.Or(resources.Suggest(m.Provider, providers), choices)
		problem := m.Origin.Errorf([]string{"provider"}, hint, "unknown provider %q", m.Provider)
		problem.Resource = r.configs[i].ID
		r.configs[i].diagnostics = append(r.configs[i].diagnostics, problem)
		r.badModels[alias] = problem
		delete(r.snapshot.Config.Models, alias)
	}
	r.checkFallbacks()
}

// configIndex returns the position of a config file in r.configs, or -1.
func (r *resolver) configIndex(file string) int {
	return slices.IndexFunc(r.configs, func(c configFile) bool { return c.File == file })
}

// checkFallbacks reports the fallbacks that name no model. It runs
// after merging, since a fallback may come from another layer.
func (r *resolver) checkFallbacks() {
	config := &r.snapshot.Config
	aliases := slices.Sorted(maps.Keys(config.Models))
	for _, alias := range aliases {
		m := config.Models[alias]
		if m.Fallback == "" || config.Models[m.Fallback] != nil || r.shared {
			continue
		}
		_, broken := config.Broken("models", m.Fallback)
		_, bad := r.badModels[m.Fallback]
		if broken || bad {
			continue // it has a diagnostic of its own
		}
		hint := cmp.Or(resources.Suggest(m.Fallback, aliases), "add [models."+m.Fallback+"]")
		problem := m.Origin.Errorf([]string{"fallback"}, hint, "unknown model %q", m.Fallback)
		i := r.configIndex(m.Origin.File)
		problem.Resource = r.configs[i].ID
		r.configs[i].diagnostics = append(r.configs[i].diagnostics, problem)
	}
}

// checkEmbedding warns of an embedding provider that has no model. It runs
// after merging, since the two may be set in different layers.
func (r *resolver) checkEmbedding() {
	config := &r.snapshot.Config
	_, at := config.At("embedding", "provider")
	i := r.configIndex(at.File)
	lacksModel := config.Embedding.Provider != "disabled" && config.Embedding.Model == "" && config.Embedding.BaseURL == ""
	if i < 0 || r.shared || !lacksModel {
		return
	}
	problem := r.configs[i].parsed.Origin.Warnf([]string{"embedding", "provider"}, "add model to [embedding]", "the embedding provider has no model")
	r.configs[i].diagnostics = append(r.configs[i].diagnostics, problem)
}

func (r *resolver) useModel(d *definition, at []string, alias string) {
	what := fmt.Sprintf("model %q", alias)
	causes := r.entryErrors("models", alias)
	if problem, ok := r.badModels[alias]; ok {
		causes = append(causes, problem)
	}
	switch m := r.snapshot.Config.Models[alias]; {
	case alias == "":
	case len(causes) > 0:
		r.disable(d, at, what+" is unusable", causes...)
	case m == nil:
		r.unknown(d, at, "model", alias, fmt.Sprintf("add [models.%s] to %s", alias, r.project.rel(r.project.ConfigFile)))
	default:
		r.warnIfGlobal(d, at, what, m.Origin.Layer)
	}
}

func (r *resolver) useSource(d *definition, at []string, name string) {
	what := fmt.Sprintf("source %q", name)
	causes := r.entryErrors("connectors", name)
	switch c := r.snapshot.Config.Connectors[name]; {
	case len(causes) > 0:
		r.disable(d, at, what+" is unusable", causes...)
	case c != nil:
		r.warnIfGlobal(d, at, what, c.Origin.Layer)
	case !strings.Contains(name, ":"):
		r.unknown(d, at, "source", name, fmt.Sprintf("a source is named by its type, as in %q", "filesystem:"+name))
	default:
		r.unknown(d, at, "source", name, fmt.Sprintf("add [connectors.%s] to %s", strings.Replace(name, ":", ".", 1), r.project.rel(r.project.ConfigFile)))
	}
}

// entryErrors returns the error that makes a model or source of the config unusable, if any:
// the entry's own first error, or that of a config file that could not be read.
func (r *resolver) entryErrors(table, name string) resources.Diagnostics {
	origin, broken := r.snapshot.Config.Broken(table, name)
	for _, c := range r.configs {
		if c.parsed != nil && (!broken || c.File != origin.File) {
			continue
		}
		if errs := errorsOf(c.diagnostics, c.ID); len(errs) > 0 {
			first := slices.IndexFunc(errs, func(d resources.Diagnostic) bool { return d.Line >= origin.At().Line })
			return resources.Diagnostics{errs[max(first, 0)]}
		}
	}
	return nil
}
