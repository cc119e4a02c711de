package resources

import (
	"encoding/json"
	"maps"
	"slices"
)

// settings returns a table of plain settings by its name, or nil.
func (c *Config) settings(table string) any {
	switch table {
	case "db":
		return &c.DB
	case "chunking":
		return &c.Chunking
	case "embedding":
		return &c.Embedding
	case "retrieval":
		return &c.Retrieval
	case "server":
		return &c.Server
	}
	return nil
}

func isSettings(table string) bool { return new(Config).settings(table) != nil }

// MergeConfig applies files to the defaults, lowest layer first. Plain settings
// are replaced key by key, and named entries, such as models, as a whole.
//
// A broken entry hides the entry of that name in lower layers, and a file that
// cannot be parsed hides all their entries. So a typo never selects another model.
func MergeConfig(files ...*ConfigFile) Config {
	c := Config{
		DB:        DB{Path: ".ctx/data/ctx.sqlite"},
		Chunking:  Chunking{MaxTokens: 700, OverlapTokens: 80},
		Embedding: Embedding{Provider: "disabled"},
		Retrieval: Retrieval{
			FinalLimit: 12, HybridAlpha: 0.6, CandidateKKeyword: 80, CandidateKVector: 80,
			GroupBy: "document", DocAgg: "max", MaxChunksPerDoc: 3,
		},
		Server:     Listener{Bind: "127.0.0.1:7331"},
		Models:     map[string]*Model{"default": {Provider: "extractive", Gateway: &Gateway{}}},
		Connectors: map[string]*Connector{},
	}
	for _, f := range files {
		if f != nil {
			c.merge(f)
		}
	}
	// Each file is checked alone, so values from different layers may still conflict.
	if c.Chunking.OverlapTokens >= c.Chunking.MaxTokens {
		c.Chunking.OverlapTokens = c.Chunking.MaxTokens / 8
	}
	return c
}

func (c *Config) merge(f *ConfigFile) {
	c.files = append(c.files, f)
	for _, table := range f.Origin.node.Valid() {
		if target := c.settings(table.Key); target != nil {
			_ = json.Unmarshal(table.JSON(), target) // it has passed validation
		}
	}
	overlay(c.Models, f.Models, f, "models")
	overlay(c.Connectors, f.Connectors, f, "connectors")
}

// overlay adds f's entries to merged, and removes those that an error in f hides.
func overlay[T any](merged, entries map[string]T, f *ConfigFile, table string) {
	maps.DeleteFunc(merged, func(name string, _ T) bool {
		_, broken := f.spoils(table, name)
		return broken
	})
	maps.Copy(merged, entries)
}

// spoils reports whether an error in f may concern an entry or a table of settings.
func (f *ConfigFile) spoils(table, name string) (Origin, bool) {
	if !f.Origin.Parsed() {
		return f.Origin, true
	}
	for _, key := range []configKey{{table, name}, {table, ""}} {
		if origin, ok := f.broken[key]; ok {
			return origin, true
		}
	}
	return Origin{}, false
}

// At returns the layer and position that gave a plain setting its value, as
// in At("db", "path"). The layer is empty for a default.
func (c *Config) At(table, key string) (Layer, Position) {
	for _, f := range slices.Backward(c.files) {
		if f.Origin.node.Get(table, key) != nil {
			return f.Origin.Layer, f.Origin.At(table, key)
		}
	}
	return "", Position{}
}

// Broken reports whether the config lacks a named entry because of an error, and where
// that error is. Examples are Broken("models", "default") and Broken("connectors", "git:docs").
// With an empty name, as in Broken("db", ""), it asks whether a table of settings has an error.
func (c *Config) Broken(table, name string) (Origin, bool) {
	if table == "models" && c.Models[name] != nil || table == "connectors" && c.Connectors[name] != nil {
		return Origin{}, false
	}
	for _, f := range slices.Backward(c.files) {
		if origin, ok := f.spoils(table, name); ok {
			return origin, true
		}
	}
	return Origin{}, false
}
