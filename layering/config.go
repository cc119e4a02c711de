package layering

import (
	"cmp"
	"fmt"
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
		if c.parsed != nil {
			files = append(files, c.parsed)
		}
	}
	r.snapshot.Config = resources.MergeConfig(files...)
	r.checkEmbedding()
	providers := r.snapshot.catalog.Providers
	for alias, m := range r.snapshot.Config.Models {
		i := slices.IndexFunc(r.configs, func(c configFile) bool { return c.File == m.Origin.File })
		if i < 0 || r.shared || slices.Contains(providers, m.Provider) {
			continue
		}
		hint := cmp.Or(resources.Suggest(m.Provider, providers), "use one of "+join(providers)+`; any OpenAI-compatible server is "openai" with a base_url`)
		problem := m.Origin.Errorf([]string{"provider"}, hint, "unknown provider %q", m.Provider)
		problem.Resource = r.configs[i].ID
		r.configs[i].diagnostics = append(r.configs[i].diagnostics, problem)
		r.badModels[alias] = problem
		delete(r.snapshot.Config.Models, alias)
	}
}

// checkEmbedding runs after merging, since the model may come from another layer than its provider.
func (r *resolver) checkEmbedding() {
	config := &r.snapshot.Config
	_, at := config.At("embedding", "provider")
	i := slices.IndexFunc(r.configs, func(c configFile) bool { return c.File == at.File })
	if i < 0 || r.shared || config.Embedding.Provider == "disabled" || config.Embedding.Model != "" || config.Embedding.BaseURL != "" {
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

// entryErrors returns what spoils a named entry of the config: its own first
// error, or that of a file above it that could not be read.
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
