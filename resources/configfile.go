package resources

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/agt/agt/resources/internal/tree"
)

const defaultScriptTimeout = 30

// ConfigFile is one config.toml. Its maps hold the entries that are valid.
type ConfigFile struct {
	Origin      Origin
	Models      map[string]*Model
	Connectors  map[string]*Connector
	Profiles    map[string]*Profile
	ScriptTools map[string]*ScriptTool
	// Broken holds the profiles and script tools that were left out. Their
	// diagnostics carry these IDs; all others carry the file's, which is of
	// kind config and named "config", "local" or "global".
	Broken map[ID]Origin

	// broken holds the other tables and entries that have errors.
	broken map[configKey]Origin
}

// configKey names an entry of config.toml, or with no name a table of settings.
type configKey struct{ table, name string }

// ParseConfig reads a config.toml. A named entry with an error is left out, and
// spoils nothing else.
func ParseConfig(src Source) (*ConfigFile, Diagnostics) {
	c := configParser{parser: parseTOML(src), self: configID(src), file: &ConfigFile{
		Models: map[string]*Model{}, Connectors: map[string]*Connector{},
		Profiles: map[string]*Profile{}, ScriptTools: map[string]*ScriptTool{},
		Broken: map[ID]Origin{}, broken: map[configKey]Origin{},
	}}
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
	case strings.HasSuffix(path.Base(src.File), ".local.toml"):
		return ID{KindConfig, "local"}
	}
	return ID{KindConfig, "config"}
}

type configParser struct {
	*parser
	self ID
	file *ConfigFile
}

// table descends to the entries and the tables of settings, and checks each by itself.
func (c *configParser) table(n *tree.Node, r *rule, name string) {
	for _, member := range n.Children {
		sub := r.Properties[member.Key]
		switch {
		case r.Properties == nil:
			c.entry(member, r, name)
		case sub != nil && member.Kind == tree.Object && sub.Type == "object" && !isSettings(member.Key):
			c.table(member, sub, joinKey(name, member.Key))
		default:
			before := c.errors
			c.findCredentials(member, keepOutOfFiles)
			c.checkMember(member, r, name, configRule())
			if member.Key == "chunking" {
				c.checkChunking(member)
			}
			if c.errors > before && name == "" {
				c.file.broken[configKey{table: member.Key}] = c.origin(member, nil)
			}
		}
	}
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
	if origin := c.origin(n, nil); c.id == c.self {
		c.file.broken[key] = origin
	} else {
		origin.Version = ""
		c.file.Broken[c.id] = origin
	}
}

func (c *configParser) model(n *tree.Node) *Model {
	m := &Model{}
	c.decode(n, m)
	// A server of one's own may have only one model.
	if slices.Contains([]string{"openai", "anthropic", "ollama"}, m.Provider) && n.Member("model") == nil && n.Member("base_url") == nil {
		c.errorf(n.Start, "add the provider's name for it: model = \"…\"", "missing key \"model\" in [models.%s]", n.Key)
	}
	m.Origin = c.origin(n, m)
	return m
}

func (c *configParser) connector(n *tree.Node, kind string) *Connector {
	connector := &Connector{Type: kind, Root: ".", RespectGitignore: true}
	c.decode(n, connector)
	for _, key := range []string{"url", "branch"} {
		if v := n.Get(key); v != nil && strings.HasPrefix(v.Text, "-") {
			c.errorf(v.Start, "", `%s cannot start with "-"`, key)
		}
	}
	connector.Origin = c.origin(n, connector)
	return connector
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

// script reads a script's table. Keys that are not agt's are the script's own.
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
