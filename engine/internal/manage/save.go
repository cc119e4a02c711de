package manage

import (
	"bytes"
	"cmp"
	"path"
	"strings"

	"github.com/agt/agt/resources"
)

// Save gives a resource's file a whole new text. For a server the text may be
// in any client's spelling, and Name may be empty, or end in "/" after a
// category, to take the text's own. So may the Name of a new resource in TOML.
// A file that does not parse is replaced only if Revision shows that it was read.
type Save struct {
	Target
	Mode Mode
	Text []byte
	// From names where Text came from, for the positions of errors in a server.
	From string
	// Environ, if set, is the environment that a server would start in. The
	// notes then say what the server needs and this machine lacks.
	Environ []string
	// Amends says that the text is the file's own with some changes, and so may
	// hold what nobody has reviewed. What was not trusted then stays so.
	Amends bool
	// Renames gives a server the target's name, whatever the text calls it.
	Renames bool
}

func (s Save) draft(d *draft) error {
	if len(s.Text) > resources.MaxFileBytes {
		return resources.CodeTooLarge.Errorf("the text is larger than the limit of %d MiB", resources.MaxFileBytes>>20).
			WithHint("check that it is the right file")
	}
	if s.Kind == resources.KindMCP && (s.Name == "" || strings.HasSuffix(s.Name, "/")) {
		name, err := d.serverName(resources.Source{File: cmp.Or(s.From, "mcp.json"), Layer: d.Layer, Data: s.Text})
		if err != nil {
			return err
		}
		d.target.Name += name
	}
	if s.Name == "" && s.Mode == Create && s.Kind.Info().Pattern == "*.toml" {
		d.target.Name = declaredName(s.Kind, s.Text)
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
		return resources.CodeInvalid.Errorf("%s: %v", cmp.Or(s.From, file), err).WithHint("save it as UTF-8")
	}
	oldText, _ := resources.DecodeText(old) // what is not text holds no line to restore
	if text, err = unmask(file, text, oldText); err != nil {
		return err
	}
	if s.Kind == resources.KindMCP {
		if text, err = d.serverText(text, oldText, cmp.Or(s.From, file), s.Renames); err != nil {
			return err
		}
		if s.Environ != nil {
			d.Notes = append(d.Notes, obstacles(text, path.Base(d.ID.Name), d.project.Root, s.Environ)...)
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
	d.amends = s.Amends
	return d.put(d.ID, file, data)
}

// serverText returns the mcp.json for a pasted text. An edit of the file's own
// text is kept as it is, comments and all.
func (d *draft) serverText(text, oldText, from string, renames bool) (string, error) {
	category, name, err := splitRef(d.ID.Name)
	if err != nil {
		return "", err
	}
	src := resources.Source{File: from, Layer: d.Layer, Data: []byte(text)}
	if server := d.view.Servers[d.ID.Name]; server != nil && server.Lock != nil && server.Origin.Layer == d.Layer {
		d.note("its tools are pinned; if they have changed, run `agt mcp lock %s`", d.ID.Name)
	}
	converter := d.converter()
	converter.Renames = renames
	converted := converter.One(src, name)
	if typed, problems := resources.ParseServer(src, category, name); !problems.HasErrors() {
		isOurs := strings.Contains(text, `"$schema"`) || oldText != "" && !strings.Contains(oldText, `"$schema"`)
		if isOurs {
			return text, nil
		}
		normal, _ := resources.ParseServer(resources.Source{Data: converted.Data}, category, name)
		if converted.Data == nil || normal.Origin.Version == typed.Origin.Version {
			return d.withJSONSchema(text)
		}
	}
	if converted.Data == nil {
		return "", converted.Diagnostics
	}
	d.Notes = append(d.Notes, converted.Notes...)
	return d.withJSONSchema(string(converted.Data))
}

func (d *draft) converter() resources.ServerConverter {
	if d.target.Global {
		return resources.ServerConverter{Cwd: cmp.Or(d.home, d.project.GlobalDir), Home: d.home}
	}
	return resources.ServerConverter{Cwd: "${project}", Home: d.home, Project: d.project.Root}
}

// serverName returns the name that a pasted text gives its server.
func (d *draft) serverName(src resources.Source) (string, error) {
	converted := d.converter().One(src, "")
	if converted.Data == nil {
		return "", converted.Diagnostics
	}
	return converted.Name, nil
}
