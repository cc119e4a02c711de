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

// Model is needed to call the model that has this alias. Its fallback has an item of its own.
func Model(s *layering.Snapshot, alias string) *Item {
	m := s.Config.Models[alias]
	what := unusual("conversations", m.Provider, m.BaseURL, m.APIKeyEnv)
	var files map[string]string
	if !m.AddsNothing() {
		if len(what) == 0 {
			what = []string{strings.TrimSuffix("calls provider "+m.Provider+" at "+m.BaseURL, " at ")}
		}
		var described []string
		files, described = hashFiles(s.Project.Root, program.OfModel(m, s.Project.Root))
		what = slices.Concat(what, describeGateway(m.Gateway), described)
	}
	covered := withAdded([]any{m.Provider, m.BaseURL, m.APIKeyEnv}, digest.Fields{
		"http_headers":     m.HTTPHeaders,
		"env_http_headers": m.EnvHTTPHeaders,
		"api_key_command":  m.APIKeyCommand,
		"extra_body":       m.ExtraBody,
		"files":            files,
	})
	return newItem("model/"+alias, m.Origin.Layer, m.Origin.At(), what, covered...)
}

func describeGateway(g *resources.Gateway) []string {
	var what []string
	for _, name := range slices.Sorted(maps.Keys(g.HTTPHeaders)) {
		phrase := "sends the header " + name
		if names := variables(g.HTTPHeaders[name]); len(names) > 0 {
			phrase += " with $" + strings.Join(names, ", $")
		}
		what = append(what, phrase)
	}
	for _, name := range slices.Sorted(maps.Keys(g.EnvHTTPHeaders)) {
		what = append(what, "sends the header "+name+" with $"+g.EnvHTTPHeaders[name])
	}
	if len(g.ExtraBody) > 0 {
		what = append(what, "adds "+string(g.ExtraBody)+" to each request")
	}
	if len(g.APIKeyCommand) > 0 {
		what = append(what, "runs "+g.KeyCommandLine()+" and sends what it prints as the key")
	}
	return what
}
