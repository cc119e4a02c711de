package resources

import (
	"bytes"
	"encoding/json"
	"path"
	"slices"
	"strings"
)

// Lock is tools.lock: a server's pinned tools, sorted by name.
type Lock struct {
	Origin Origin       `json:"-"`
	Tools  []RemoteTool `json:"tools"`
	// Instructions are pinned only for a server whose instructions reach the model.
	Instructions string `json:"instructions,omitempty"`
}

// ParseLock reads mcps/<category>/<name>/tools.lock.
func ParseLock(src Source) (*Lock, Diagnostics) {
	p := parseJSON(src)
	p.checkFile(lockRule())
	seen := make(map[string]bool)
	for _, tool := range p.root.Get("tools").Valid() {
		if name := tool.Get("name"); name != nil {
			if seen[name.Text] {
				p.errorf(name.Start, "", "tool %q is pinned twice", name.Text)
			}
			seen[name.Text] = true
		}
	}
	lock := &Lock{Tools: []RemoteTool{}}
	p.decode(p.root, lock)
	slices.SortFunc(lock.Tools, byName)
	dir := path.Dir(src.File)
	server := Server{Category: path.Base(path.Dir(dir)), Name: path.Base(dir)}
	var diags Diagnostics
	lock.Origin, diags = p.finish(ID{KindMCP, server.Ref()}, p.root, lock)
	for i := range diags {
		diags[i].Hint = "restore it from git, or pin the server's tools afresh with `agt mcp lock " + server.Ref() + "`"
	}
	return lock, diags
}

func byName(a, b RemoteTool) int { return strings.Compare(a.Name, b.Name) }

// Marshal returns the lock's file. Tools and keys are sorted and each has a
// line of its own, so that a change is a short diff.
func (l *Lock) Marshal() []byte {
	type pinned struct {
		Name         string `json:"name"`
		Description  string `json:"description"`
		InputSchema  any    `json:"input_schema"`
		OutputSchema any    `json:"output_schema,omitempty"`
		Annotations  any    `json:"annotations,omitempty"`
	}
	file := struct {
		SchemaVersion int      `json:"schema_version"`
		Instructions  string   `json:"instructions,omitempty"`
		Tools         []pinned `json:"tools"`
	}{schemaVersion, l.Instructions, []pinned{}}
	for _, t := range slices.SortedFunc(slices.Values(l.Tools), byName) {
		file.Tools = append(file.Tools, pinned{
			Name:         t.Name,
			Description:  t.Description,
			InputSchema:  generic(t.InputSchema),
			OutputSchema: generic(t.OutputSchema),
			Annotations:  generic(t.Annotations),
		})
	}
	return marshalLock(file)
}

// marshalLock encodes a lock file as indented JSON.
func marshalLock(file any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(file) // a lock holds nothing that JSON cannot encode
	return out.Bytes()
}

// generic decodes JSON to maps, which encode with sorted keys. It is nil for no JSON.
func generic(raw json.RawMessage) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		return nil
	}
	return value
}
