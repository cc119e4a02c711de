package manage

import (
	"fmt"
	"path"

	"github.com/agt/agt/resources"
)

// Write changes some keys of an agent, binding or schedule, and leaves the
// rest of its file as it is.
type Write struct {
	Target
	Mode Mode
	// Edits have paths from the top of the file, and apply first.
	Edits []resources.Edit

	// The rest is for agents.

	// Template, if set, is what a new agent starts from: "coder", "reviewer" or "researcher".
	Template string
	// Permissions, if set, replaces those of its lists that are not nil.
	Permissions *resources.Permissions
	Add, Remove Lists
	// KeepPermissions attaches servers without admitting calls to them.
	KeepPermissions bool
}

// Lists holds items of an agent's lists. A capability added to one list
// leaves the other.
type Lists struct {
	Tools           []string               `json:"tools,omitempty"`
	MCPs            []string               `json:"mcps,omitempty"`
	Allow           []resources.Capability `json:"allow,omitempty"`
	RequireApproval []resources.Capability `json:"require_approval,omitempty"`
}

// IsEmpty reports whether there are no items.
func (l Lists) IsEmpty() bool {
	return len(l.Tools)+len(l.MCPs)+len(l.Allow)+len(l.RequireApproval) == 0
}

func (w Write) draft(d *draft) error {
	if w.Kind.Info().Pattern != "*.toml" {
		return resources.CodeUsage.Errorf("a resource of kind %q cannot be changed key by key", w.Kind).
			WithHint("give its whole text")
	}
	file, data, err := d.locate(w.Mode)
	if err != nil {
		return err
	}
	if data == nil {
		if data, err = w.newText(d, file); err != nil {
			return err
		}
		d.Whole = true
	} else if entry, _ := d.view.Entry(d.ID); path.Ext(file) == ".lua" || d.isConfig(file) {
		return resources.CodeUsage.Errorf("%s is defined in %s", d.ID, entry.File).
			WithHint("edit its table there, or its script")
	} else if err := d.requireParsed(); err != nil {
		return err
	}
	old := data
	if data, err = resources.EditTOML(data, w.Edits...); err != nil {
		return err
	}
	if data, err = keepCredentials(w.Kind, file, data, old); err != nil {
		return err
	}
	if w.Kind == resources.KindAgent {
		if data, err = w.editAgent(d, data); err != nil {
			return err
		}
	}
	return d.put(d.ID, file, data)
}

// newText returns what a new resource's file holds before the edits.
func (w Write) newText(d *draft, file string) ([]byte, error) {
	header, err := d.tomlHeader(w.Kind, file)
	text := fmt.Appendf(nil, "%s[%s]\nname = %q\n", header, w.Kind, d.ID.Name)
	if err != nil || w.Template == "" {
		return text, err
	}
	rest, err := d.template(w.Template)
	return append(text, rest...), err
}

func (d *draft) isConfig(file string) bool {
	for _, name := range []string{"config", "local", "global"} {
		if entry, _ := d.Before.Entry(resources.ID{Kind: resources.KindConfig, Name: name}); entry.File == file {
			return true
		}
	}
	return false
}
