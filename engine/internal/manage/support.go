package manage

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// schemaFor keeps the layer's copy of a kind's JSON Schema up to date, and
// returns its path from file. Editors complete and check the file by it.
func (d *draft) schemaFor(kind resources.Kind, file string) (string, error) {
	schema, err := resources.FileSchema(kind)
	if err != nil {
		return "", err
	}
	// Write no schema beside an explicit config, where "schemas" may be someone else's folder.
	name := ".ctx/schemas/" + string(kind) + ".json"
	if d.target.Global {
		name = d.project.File(d.Layer, "schemas", string(kind)+".json")
	}
	planned := slices.ContainsFunc(d.support, func(c layering.Change) bool { return c.File == name })
	if old, err := d.read(name); err != nil {
		return "", err
	} else if !planned && !bytes.Equal(old, schema) {
		d.support = append(d.support, layering.Change{File: name, Data: schema})
	}
	rel, err := filepath.Rel(filepath.Dir(d.project.Abs(file)), d.project.Abs(name))
	if rel = filepath.ToSlash(rel); !strings.HasPrefix(rel, "../") {
		rel = "./" + rel
	}
	return rel, err
}

// tomlHeader returns the first lines of a new TOML file.
func (d *draft) tomlHeader(kind resources.Kind, file string) (string, error) {
	schema, err := d.schemaFor(kind, file)
	return "#:schema " + schema + "\n\n", err
}

// withJSONSchema adds "$schema" to a server's text, unless it has one or starts with a comment.
func (d *draft) withJSONSchema(text string) (string, error) {
	rest, ok := strings.CutPrefix(strings.TrimSpace(text), "{")
	if !ok || strings.Contains(text, `"$schema"`) {
		return text, nil
	}
	schema, err := d.schemaFor(resources.KindMCP, d.written)
	space := rest[:len(rest)-len(strings.TrimLeft(rest, " \t\n"))]
	return fmt.Sprintf("{%s\"$schema\": %q,%s\n", space, schema, rest), err
}

// ignoreLocalConfig keeps one person's settings out of git.
func (d *draft) ignoreLocalConfig() error {
	const file, line = ".ctx/.gitignore", "config.local.toml"
	old, err := d.read(file)
	if err != nil || bytes.Contains(old, []byte(line)) {
		return err
	}
	if len(old) > 0 && !bytes.HasSuffix(old, []byte("\n")) {
		old = append(old, '\n')
	}
	d.support = append(d.support, layering.Change{File: file, Data: append(old, line+"\n"...)})
	return nil
}
