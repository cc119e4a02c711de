package manage

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"github.com/agt/agt/resources"
)

// Save gives a resource's file a whole new text. For a server the text may be
// in any client's spelling, and Name may be empty, or end in "/" after a
// category, to take the text's own. A file that does not parse is replaced
// only if Revision shows that it was read.
type Save struct {
	Target
	Mode Mode
	Text []byte
	// From names where Text came from, for the positions of errors in a server.
	From string
}

func (s Save) draft(d *draft) error {
	if len(s.Text) > resources.MaxFileBytes {
		return refuse("too_large", "check that it is the right file", "the text is larger than the limit of %d MiB", resources.MaxFileBytes>>20)
	}
	if s.Kind == resources.KindMCP && (s.Name == "" || strings.HasSuffix(s.Name, "/")) {
		name, err := serverName(resources.Source{File: cmp.Or(s.From, "mcp.json"), Layer: d.Layer, Data: s.Text})
		if err != nil {
			return err
		}
		d.target.Name += name
	}
	file, old, err := d.locate(s.Mode)
	if err != nil {
		return err
	}
	if s.Revision == "" && old != nil {
		if err := d.requireParsed(); err != nil {
			return err
		}
	}
	text, err := resources.DecodeText(s.Text)
	if err != nil {
		return refuse("invalid", "save it as UTF-8", "%s: %v", cmp.Or(s.From, file), err)
	}
	oldText, _ := resources.DecodeText(old) // what is not text holds no line to restore
	if text, err = unmask(file, text, oldText); err != nil {
		return err
	}
	if s.Kind == resources.KindMCP {
		if text, err = d.serverText(text, oldText, cmp.Or(s.From, file)); err != nil {
			return err
		}
	}
	data := []byte(text)
	if old != nil && text == oldText {
		data = old
	} else if bytes.Contains(old, []byte("\r\n")) {
		data = bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
	}
	if old != nil && !bytes.Equal(old, data) {
		d.trash[d.ID] = []string{file}
	}
	d.Whole = true
	return d.put(d.ID, file, data)
}

// serverText returns the mcp.json for a pasted text. An edit of the file's own
// text is kept as it is, comments and all.
func (d *draft) serverText(text, oldText, from string) (string, error) {
	category, name, err := splitRef(d.ID.Name)
	if err != nil {
		return "", err
	}
	src := resources.Source{File: from, Layer: d.Layer, Data: []byte(text)}
	if server := d.view.Servers[d.ID.Name]; server != nil && server.Lock != nil && server.Origin.Layer == d.Layer {
		d.note("its tools are pinned; if they have changed, run `agt mcp lock %s`", d.ID.Name)
	}
	if _, problems := resources.ParseServer(src, category, name); !problems.HasErrors() {
		if oldText != "" && !strings.Contains(oldText, `"$schema"`) {
			return text, nil
		}
		return d.withJSONSchema(text)
	}
	cwd := "${project}"
	if d.target.Global {
		cwd = cmp.Or(d.home, d.project.GlobalDir)
	}
	normal, notes, problems := resources.NormalizeServer(src, name, cwd)
	if problems.HasErrors() {
		return "", problems
	}
	d.Notes = append(d.Notes, notes...)
	return d.withJSONSchema(string(normal))
}

// serverName returns the name that a pasted text gives its server.
func serverName(src resources.Source) (string, error) {
	normal, _, problems := resources.NormalizeServer(src, "", "${project}")
	if problems.HasErrors() {
		return "", problems
	}
	var file struct {
		Servers map[string]json.RawMessage `json:"mcpServers"`
	}
	err := json.Unmarshal(normal, &file)
	for name := range file.Servers {
		return name, nil
	}
	return "", err
}
