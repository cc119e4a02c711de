package resources

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/agt/agt/resources/internal/tree"
)

const defaultScriptTimeout = 30 // seconds

// ConfigFile is one config.toml. Its maps hold the entries that are valid.
type ConfigFile struct {
	Origin      Origin
	Models      map[string]*Model
	Connectors  map[string]*Connector
	Profiles    map[string]*Profile
	ScriptTools map[string]*ScriptTool
	// Broken holds the profiles and script tools that were left out. Their
	// diagnostics carry these IDs; all others carry the file's, which is of
	// kind config and named "config", "local", "global" or "layers/NAME".
	Broken map[ID]Origin

	// broken holds the other tables and entries that have errors.
	broken map[configKey]Origin
}

// Spoiled returns the file as if each of its models and sources were broken, and it had no settings.
func (f *ConfigFile) Spoiled() *ConfigFile {
	if !f.Origin.Parsed() {
		return f
	}
	spoiled := &ConfigFile{Origin: Origin{Layer: f.Origin.Layer, File: f.Origin.File}, broken: maps.Clone(f.broken)}
	for name := range f.Models {
		spoiled.broken[configKey{"models", name}] = spoiled.Origin
	}
	for name := range f.Connectors {
		spoiled.broken[configKey{"connectors", name}] = spoiled.Origin
	}
	return spoiled
}

// configKey names an entry of config.toml. If name is empty, it stands for the whole table.
type configKey struct{ table, name string }

// ParseConfig reads a config.toml. A named entry with an error is left out, and
// the rest of the file is still used.
func ParseConfig(src Source) (*ConfigFile, Diagnostics) {
	file := &ConfigFile{
		Models:      map[string]*Model{},
		Connectors:  map[string]*Connector{},
		Profiles:    map[string]*Profile{},
		ScriptTools: map[string]*ScriptTool{},
		Broken:      map[ID]Origin{},
		broken:      map[configKey]Origin{},
	}
	c := configParser{parser: parseTOML(src), self: configID(src), file: file}
	if c.root == nil {
		var diags Diagnostics
		c.file.Origin, diags = c.finish(c.self, nil, nil)
		return c.file, diags
	}
	c.id = c.self
	c.table(c.root, configRule(), "")
	var meaning any = c.doc.text
	if c.errors == 0 {
		tables := slices.DeleteFunc(c.root.Valid(), func(n *tree.Node) bool { return len(n.Children) == 0 })
		meaning = json.RawMessage((&tree.Node{Kind: tree.Object, Children: tables}).JSON())
	}
	c.file.Origin = c.origin(c.root, meaning)
	return c.file, c.sorted()
}

func configID(src Source) ID {
	switch {
	case src.Layer == LayerGlobal:
		return ID{KindConfig, "global"}
	case src.Layer.Shared() != "":
		return ID{KindConfig, string(src.Layer)}
	case strings.HasSuffix(path.Base(src.File), ".local.toml"):
		return ID{KindConfig, "local"}
	}
	return ID{KindConfig, "config"}
}

type configParser struct {
	*parser
	// self is the file's own ID. The parser's id differs from it inside a profile or a script tool.
	self ID
	file *ConfigFile
}

// table walks down to the named entries, such as [models.NAME], and to the tables of
// settings, such as [db]. It checks each separately, so that an error breaks only that one.
func (c *configParser) table(n *tree.Node, r *rule, name string) {
	for _, member := range n.Children {
		sub := r.Properties[member.Key]
		switch {
		case r.Properties == nil:
			c.entry(member, r, name)
		case name == "" && c.layer.Shared() != "" && (member.Key == "db" || member.Key == "server"):
			c.reject(member, "set it in each project's own config.toml", "a shared layer cannot set [%s]", member.Key)
		case sub != nil && member.Kind == tree.Object && sub.Type == "object" && !isSettings(member.Key):
			c.table(member, sub, joinKey(name, member.Key))
		default:
			before := c.errors
			c.findCredentials(member, keepOutOfFiles)
			c.checkMember(member, r, name, configRule())
			if member.Key == "chunking" {
				c.checkChunking(member)
			}
			if c.errors > before {
				c.file.broken[configKey{table: tableMeantBy(member, name, r)}] = c.origin(member, nil)
			}
		}
	}
}

// tableMeantBy returns the top-level table that a broken member of the table parent is, or was probably
// meant to be part of: "models" for [modles.default]. It returns "" if there is no telling. r is the parent's rule.
func tableMeantBy(member *tree.Node, parent string, r *rule) string {
	known := member.Key
	if r.Properties[known] == nil && member.Kind == tree.Object {
		known = nearest(member.Key, slices.Collect(maps.Keys(r.Properties)))
	}
	if r.Properties[known] != nil {
		top, _, _ := strings.Cut(joinKey(parent, known), ".")
		return top
	}
	if looksLikeModel(member) {
		return "models"
	}
	return ""
}

// looksLikeModel reports whether a key is one that chooses a model, or has such a key at any depth.
func looksLikeModel(member *tree.Node) bool {
	return member.Key == "provider" || member.Key == "model" || slices.ContainsFunc(member.Children, looksLikeModel)
}

func (c *configParser) checkChunking(n *tree.Node) {
	var sizes Chunking
	c.decode(n, &sizes)
	if sizes.MaxTokens > 0 && sizes.OverlapTokens >= sizes.MaxTokens {
		c.reject(n.Get("overlap_tokens"), "", "chunking.overlap_tokens must be less than max_tokens (%d)", sizes.MaxTokens)
	}
}

// entry reads one named entry of a table such as [models].
func (c *configParser) entry(n *tree.Node, r *rule, table string) {
	defer func() { c.id = c.self }()
	group, variant, _ := strings.Cut(table, ".")
	hint := keepOutOfFiles
	if variant == "script" {
		hint = referToVariables
	}
	switch group {
	case "agents":
		c.id = ID{KindProfile, n.Key}
	case "tools":
		c.id = ID{KindTool, n.Key}
	}
	before := c.errors
	c.findCredentials(n, hint)
	if n.Kind == tree.Object {
		c.checkMember(n, r, table, configRule())
	} else {
		n.Rejected = true
		c.errorf(n.KeyStart, fmt.Sprintf("give the entry a name: [%s.NAME]", table), "[%s] holds named tables, and %q is not one", table, n.Key)
		c.file.broken[configKey{table: group}] = c.origin(n, nil)
	}
	switch group {
	case "models":
		keep(c, c.file.Models, c.model(n), configKey{group, n.Key}, n, before)
	case "connectors":
		keep(c, c.file.Connectors, c.connector(n, variant), configKey{group, variant + ":" + n.Key}, n, before)
	case "agents":
		keep(c, c.file.Profiles, c.profile(n, variant), configKey{group, n.Key}, n, before)
	case "tools":
		keep(c, c.file.ScriptTools, c.scriptTool(n), configKey{group, n.Key}, n, before)
	}
}

// keep stores an entry, or remembers it as broken if it added errors.
func keep[T any](c *configParser, entries map[string]*T, entry *T, key configKey, n *tree.Node, errorsBefore int) {
	if c.errors == errorsBefore {
		entries[key.name] = entry
		return
	}
	delete(entries, key.name)
	origin := c.origin(n, nil)
	if c.id == c.self {
		c.file.broken[key] = origin
	} else {
		origin.Version = ""
		c.file.Broken[c.id] = origin
	}
}

func (c *configParser) model(n *tree.Node) *Model {
	m := &Model{Gateway: &Gateway{}}
	c.decode(n, m)
	// With a base_url the name may be left out, since a user's own server may have only one model.
	if slices.Contains([]string{"openai", "anthropic", "ollama"}, m.Provider) && n.Member("model") == nil && n.Member("base_url") == nil {
		c.errorf(n.Start, "add the provider's name for it: model = \"…\"", "missing key \"model\" in [models.%s]", n.Key)
	}
	if m.Fallback == n.Key && m.Fallback != "" {
		c.errorf(n.Get("fallback").Start, "name another alias", "a model cannot be its own fallback")
	}
	if m.Price != nil && n.Get("price", "cache_read") == nil {
		m.Price.CacheRead = m.Price.Input
	}
	if m.Price != nil && n.Get("price", "cache_write") == nil {
		m.Price.CacheWrite = m.Price.Input
	}
	c.checkGateway(n, m)
	m.Origin = c.origin(n, m)
	return m
}

func (c *configParser) checkGateway(n *tree.Node, m *Model) {
	if command := n.Get("api_key_command"); command != nil && len(m.APIKeyCommand) > 0 {
		if m.APIKeyEnv != "" {
			c.errorf(command.KeyStart, "remove one", "a model has either api_key_env or api_key_command")
		}
		if m.APIKeyCommand[0] == "" {
			c.errorf(command.Start, "begin the list with a program", "the program of api_key_command is empty")
		}
	}
	if len(n.Get("extra_body").Valid()) == 0 {
		m.ExtraBody = nil
	}
	// Replacing these would send the model something other than what the journal records.
	for _, key := range []string{"model", "messages", "input", "system", "instructions", "tools", "stream"} {
		if field := n.Get("extra_body", key); field != nil {
			c.errorf(field.KeyStart, "remove it", "extra_body cannot replace %q, which agt sets itself", key)
		}
	}
}

func (c *configParser) profile(n *tree.Node, variant string) *Profile {
	profile := &Profile{Name: n.Key, Tools: []string{}, Arguments: []Argument{}}
	if variant == "inline" {
		c.decode(n, profile)
	} else {
		script := c.script(n, "override")
		profile.Script = &script
		c.decode(n.Get("override"), &profile.Override)
	}
	// The same name may be in both [agents.inline] and [agents.script].
	first, twice := c.file.Broken[c.id]
	if other := c.file.Profiles[n.Key]; other != nil {
		first, twice = other.Origin, true
	}
	if twice {
		c.errorf(n.Start, "rename or remove one", "profile %q is already defined at %s", n.Key, first.At())
	}
	profile.Origin = c.origin(n, profile)
	return profile
}

func (c *configParser) scriptTool(n *tree.Node) *ScriptTool {
	tool := &ScriptTool{Name: n.Key, Script: c.script(n, "allow_hosts", "allow_env")}
	c.decode(n.Get("allow_hosts"), &tool.AllowHosts)
	c.decode(n.Get("allow_env"), &tool.AllowEnv)
	tool.Origin = c.origin(n, tool)
	return tool
}

// script reads a script's table. Every key but path, timeout and the reserved
// ones is a setting that is passed to the script.
func (c *configParser) script(n *tree.Node, reserved ...string) Script {
	script := Script{Timeout: defaultScriptTimeout}
	c.decode(n.Get("path"), &script.Path)
	c.decode(n.Get("timeout"), &script.Timeout)
	reserved = append(reserved, "path", "timeout")
	settings := &tree.Node{Kind: tree.Object}
	for _, member := range n.Valid() {
		if slices.Contains(reserved, member.Key) {
			continue
		}
		settings.Add(member)
		for _, key := range reserved {
			if key != "path" && n.Member(key) == nil && levenshtein.ComputeDistance(fold(member.Key), fold(key)) <= 1 {
				c.warnf(member.KeyStart, didYouMean(key), "%q is only passed to the script", member.Key)
			}
		}
	}
	if len(settings.Children) > 0 {
		script.Config = settings.JSON()
	}
	return script
}
