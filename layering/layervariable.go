package layering

import (
	"encoding/json"
	"maps"
	"strings"

	"github.com/agt/agt/resources"
)

// expandLayerVariable replaces ${layer} in the paths of a resource, so that
// nothing after loading has to know of it. Snapshots share what was parsed, so it copies what it changes.
func (p Project) expandLayerVariable(d *definition) {
	dir := p.File(d.Layer)
	switch v := d.value.(type) {
	case *resources.Agent:
		if v.Prompt.Files != nil {
			v.Prompt.Files = new(allInLayer(dir, *v.Prompt.Files))
		}
		v.Output.Schema = inLayer(dir, v.Output.Schema)
	case *resources.Schedule:
		if v.OnFailure != nil {
			v.OnFailure = new(allInLayer(dir, *v.OnFailure))
		}
	case *resources.Binding:
		v.Config = rootInLayer(dir, v.Config)
		v.Restrictions.Paths = allInLayer(dir, v.Restrictions.Paths)
		v.Fixed = maps.Clone(v.Fixed)
		for name, value := range v.Fixed {
			v.Fixed[name] = jsonInLayer(dir, value)
		}
	case *resources.Server:
		v.Watch = allInLayer(dir, v.Watch)
		if d.Layer != resources.LayerGlobal {
			dir = "${project}/" + dir
		}
		v.Command = inLayer(dir, v.Command)
		v.Cwd = inLayer(dir, v.Cwd)
		v.Args = allInLayer(dir, v.Args)
		v.Roots = allInLayer(dir, v.Roots)
		v.Env = maps.Clone(v.Env)
		for name, value := range v.Env {
			v.Env[name] = inLayer(dir, value)
		}
	}
}

// withLayerPaths is [Project.expandLayerVariable] for the models and sources of a config file.
func (p Project) withLayerPaths(parsed *resources.ConfigFile) *resources.ConfigFile {
	dir := p.File(parsed.Origin.Layer)
	file := *parsed
	file.Models = maps.Clone(parsed.Models)
	for alias, shared := range parsed.Models {
		m := *shared
		m.Gateway = new(*shared.Gateway)
		m.APIKeyCommand = allInLayer(dir, m.APIKeyCommand)
		file.Models[alias] = &m
	}
	file.Connectors = maps.Clone(parsed.Connectors)
	for name, shared := range parsed.Connectors {
		if shared.Type == "filesystem" {
			connector := *shared
			connector.Root = inLayer(dir, connector.Root)
			file.Connectors[name] = &connector
		}
	}
	return &file
}

// inLayer expands the variable only where it begins a path. Elsewhere, as in a
// line for a shell, the same text may mean something else.
func inLayer(dir, text string) string {
	rest, found := strings.CutPrefix(text, resources.LayerVariable)
	if found && (rest == "" || rest[0] == '/') {
		return dir + rest
	}
	return text
}

func allInLayer(dir string, texts []string) []string {
	if len(texts) == 0 {
		return texts
	}
	expanded := make([]string, len(texts))
	for i, text := range texts {
		expanded[i] = inLayer(dir, text)
	}
	return expanded
}

// jsonInLayer expands a string, or a list of strings.
func jsonInLayer(dir string, value json.RawMessage) json.RawMessage {
	if !strings.Contains(string(value), `"`+resources.LayerVariable) {
		return value
	}
	var text string
	var texts []string
	switch {
	case json.Unmarshal(value, &text) == nil:
		value, _ = json.Marshal(inLayer(dir, text)) // strings always encode
	case json.Unmarshal(value, &texts) == nil:
		value, _ = json.Marshal(allInLayer(dir, texts))
	}
	return value
}

// rootInLayer expands the variable in the "root" key of a binding's config. A config that
// does not use it is returned byte for byte, because trust stores a hash of those bytes.
func rootInLayer(dir string, config json.RawMessage) json.RawMessage {
	if !strings.Contains(string(config), `"`+resources.LayerVariable) {
		return config
	}
	var keys map[string]json.RawMessage
	if json.Unmarshal(config, &keys) != nil || keys["root"] == nil {
		return config
	}
	keys["root"] = jsonInLayer(dir, keys["root"])
	config, _ = json.Marshal(keys) // it was decoded from JSON
	return config
}
