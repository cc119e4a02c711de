package manage

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"slices"

	"github.com/agt/agt/engine/internal/plainjson"
	"github.com/agt/agt/resources"
)

// Register defines a server by its parts, with no JSON. In an update, a Command
// or URL replaces the old one, Env and Headers are added to those that it has,
// and the file's other keys stay. Headers do not follow a URL to another origin.
type Register struct {
	Target
	Mode Mode
	// Command is the program and its arguments, and Dir the absolute folder in which it starts.
	Command []string
	Dir     string
	Env     map[string]string
	URL     string
	Headers map[string]string
	// Watch, if not empty, replaces the globs of the server's sources.
	Watch []string
	// Environ is as in [Save].
	Environ []string
}

func (r Register) draft(d *draft) error {
	file, old, err := d.locate(r.Mode)
	if err != nil {
		return err
	}
	name := path.Base(d.ID.Name)
	var entry members
	if old != nil {
		converted := d.converter().One(resources.Source{File: file, Layer: d.Layer, Data: old}, name)
		if converted.Data == nil {
			return converted.Diagnostics
		}
		entry = membersOf(membersOf(membersOf(converted.Data).get("mcpServers")).get(name))
	}
	definesAll := false
	if len(r.Command) > 0 || r.URL != "" {
		entry = r.withoutTransport(d, entry)
		definesAll = !slices.ContainsFunc(entry, member.mayNeedTrust)
	}
	entry = r.apply(entry, r.cwd(d))
	if entry.get("command") != nil && len(r.Headers) > 0 || entry.get("url") != nil && len(r.Env) > 0 {
		return resources.CodeUsage.Errorf("a server with a command takes no headers, and one with a url no variables")
	}
	if old == nil {
		entry = entry.with("instructions", true)
	}
	document := members{}.with("mcpServers", members{}.with(name, entry))
	var text bytes.Buffer
	_ = json.Indent(&text, document.encode(), "", "  ") // It is JSON.
	text.WriteString("\n")
	err = Save{Target: r.Target, Mode: r.Mode, Text: text.Bytes(), From: file, Environ: r.Environ}.draft(d)
	// What stays of the old file may have come from a clone, and this request does not vouch for it.
	d.Whole = definesAll
	return err
}

// withoutTransport drops the keys that say how a server is reached. Variables
// stay with a new command, and headers with a url at the same origin.
func (r Register) withoutTransport(d *draft, entry members) members {
	dropped := []string{"type", "transport", "command", "args", "cwd", "url"}
	var settings []string
	if r.URL != "" {
		settings = append(settings, "env")
	} else {
		dropped = append(dropped, "oauth")
	}
	var oldURL string
	_ = json.Unmarshal(entry.get("url"), &oldURL) // A server with a command has none.
	if !sameOrigin(oldURL, r.URL) {
		settings = append(settings, "http_headers", "env_http_headers", "bearer_token_env_var")
	}
	for _, key := range settings {
		if entry.get(key) != nil {
			d.note("its old %s is dropped with the old command or url; the trash has the file as it was", key)
			dropped = append(dropped, key)
		}
	}
	return slices.DeleteFunc(entry, func(m member) bool { return slices.Contains(dropped, m.key) })
}

func sameOrigin(a, b string) bool {
	first, firstErr := url.Parse(a)
	second, secondErr := url.Parse(b)
	return firstErr == nil && secondErr == nil && first.Host != "" && first.Host == second.Host && first.Scheme == second.Scheme
}

// cwd names Dir so that it holds in every clone.
func (r Register) cwd(d *draft) string {
	relative, err := filepath.Rel(d.project.Root, r.Dir)
	if r.Global || err != nil || !filepath.IsLocal(relative) {
		return r.Dir
	}
	return path.Join("${project}", filepath.ToSlash(relative))
}

func (r Register) apply(entry members, cwd string) members {
	var first members
	if len(r.Command) > 0 {
		first = first.with("command", r.Command[0])
		if len(r.Command) > 1 {
			first = first.with("args", r.Command[1:])
		}
		first = first.with("cwd", cwd)
	}
	if r.URL != "" {
		first = first.with("url", r.URL)
	}
	entry = append(first, entry...).withAdded("env", r.Env).withAdded("http_headers", r.Headers)
	if len(r.Watch) > 0 {
		entry = entry.with("watch", r.Watch)
	}
	return entry
}

// members is a JSON object whose keys keep their order.
type members []member

type member struct {
	key   string
	value json.RawMessage
}

// mayNeedTrust is false only for the keys that are known to give a server nothing.
func (m member) mayNeedTrust() bool {
	return !slices.Contains([]string{
		"description", "instructions", "watch", "allow_tools", "deny_tools",
		"startup_timeout_seconds", "timeout_seconds", "resumable", "disabled", "enabled",
	}, m.key)
}

// membersOf reads an object. Anything else has no members.
func membersOf(object json.RawMessage) (all members) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		return nil
	}
	for decoder.More() {
		var m member
		token, _ := decoder.Token() // Decode fails too.
		m.key, _ = token.(string)
		if decoder.Decode(&m.value) != nil {
			break
		}
		all = append(all, m)
	}
	return all
}

func (ms members) index(key string) int {
	return slices.IndexFunc(ms, func(m member) bool { return m.key == key })
}

func (ms members) get(key string) json.RawMessage {
	if i := ms.index(key); i >= 0 {
		return ms[i].value
	}
	return nil
}

// with sets a key, in its place if it has one.
func (ms members) with(key string, value any) members {
	encoded, _ := plainjson.Marshal(value) // All values here are plain data.
	if i := ms.index(key); i >= 0 {
		ms[i].value = encoded
		return ms
	}
	return append(ms, member{key, encoded})
}

// withAdded sets keys of the object at key.
func (ms members) withAdded(key string, values map[string]string) members {
	if len(values) == 0 {
		return ms
	}
	object := membersOf(ms.get(key))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		object = object.with(name, values[name])
	}
	return ms.with(key, object)
}

func (ms members) encode() []byte {
	var pairs [][]byte
	for _, m := range ms {
		key, _ := plainjson.Marshal(m.key) // A string always encodes.
		pairs = append(pairs, slices.Concat(key, []byte(":"), m.value))
	}
	return slices.Concat([]byte("{"), bytes.Join(pairs, []byte(",")), []byte("}"))
}

// MarshalJSON keeps the order.
func (ms members) MarshalJSON() ([]byte, error) { return ms.encode(), nil }
