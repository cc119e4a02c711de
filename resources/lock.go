package resources

import (
	"bytes"
	"encoding/json"
	"path"
	"slices"
	"strings"
)

// ParseLock reads mcps/<category>/<name>/tools.lock.
func ParseLock(src Source) (*Lock, Diagnostics) {
	p := parseJSON(src)
	p.checkFile(lockRule())
	seen := make(map[string]bool)
	for _, tool := range p.root.Get("tools").Valid() {
		if name := tool.Get("name"); name != nil {
			if seen[name.Text] {
				p.errorf(name.Start, "write the file again with agt mcp lock", "tool %q is pinned twice", name.Text)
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
		Tools         []pinned `json:"tools"`
	}{schemaVersion, []pinned{}}
	for _, t := range slices.SortedFunc(slices.Values(l.Tools), byName) {
		file.Tools = append(file.Tools, pinned{t.Name, t.Description, generic(t.InputSchema), generic(t.OutputSchema), generic(t.Annotations)})
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(file) // it holds only decoded JSON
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
