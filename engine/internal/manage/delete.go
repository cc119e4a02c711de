package manage

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Delete sends a resource's files to the trash. It is refused while something
// refers to the resource.
type Delete struct {
	Target
	// Recursive also deletes what refers to it, and what refers to that.
	Recursive bool
}

func (r Delete) draft(d *draft) error {
	entry, err := d.existing()
	if err != nil {
		return err
	}
	if r.Kind == resources.KindConfig {
		return resources.CodeUsage.Errorf("agt does not delete %s", entry.File).
			WithHint("edit it, or remove it yourself")
	}
	d.ID = entry.ID
	if r.Revision != "" {
		data, err := d.read(textFile(entry))
		if err == nil {
			err = d.checkRevision(textFile(entry), data)
		}
		if err != nil {
			return err
		}
	}
	users := d.users(entry)
	if len(users) > 0 && !r.Recursive {
		return inUse(entry.String(), users, "remove the references, or pass --recursive to delete these too")
	}
	return d.removeAll(append(users, entry))
}

// users returns all that would break without the entries, directly or not.
func (d *draft) users(entries ...layering.Entry) []layering.Entry {
	queue, seen := slices.Clone(entries), map[resources.ID]bool{}
	for i := 0; i < len(queue); i++ {
		// Deleting an override breaks none of its users: they get the lower layer's resource.
		if effective, _ := d.Before.Entry(queue[i].ID); effective.Shadows != "" {
			if effective.File == queue[i].File {
				d.note("%s now comes from %s again", effective.ID, effective.Shadows)
			}
			continue
		}
		for _, id := range d.Before.Dependents(queue[i].ID) {
			if user, _ := d.Before.Entry(id); !seen[id] {
				seen[id], queue = true, append(queue, user)
			}
		}
	}
	return queue[len(entries):]
}

func inUse(what string, users []layering.Entry, hint string) error {
	lines := []string{what + " is used by:"}
	for _, user := range users {
		lines = append(lines, fmt.Sprintf("  %s (%s)", user.ID, user.File))
	}
	return resources.CodeInUse.Errorf("%s", strings.Join(lines, "\n")).WithHint(hint)
}

func (d *draft) removeAll(entries []layering.Entry) error {
	inLayers := slices.DeleteFunc(slices.Clone(entries), func(e layering.Entry) bool { return e.Layer.Shared() == "" })
	if len(inLayers) > 0 {
		return inUse("it", inLayers, "these are in shared layers: override them in the project, or use `agt layer delete`")
	}
	global := slices.DeleteFunc(slices.Clone(entries), func(e layering.Entry) bool { return e.Layer != resources.LayerGlobal })
	if len(global) > 0 && !d.target.Global {
		return inUse("it", global, "your other projects share these: change or delete them with --global")
	}
	// A script stays while another resource uses it.
	doomed, shared := map[resources.ID]bool{}, map[string]bool{}
	for _, entry := range entries {
		doomed[entry.ID] = true
	}
	for _, other := range d.Before.Entries {
		for _, file := range other.Files {
			shared[file] = shared[file] || !doomed[other.ID] && path.Ext(file) == ".lua"
		}
	}
	for _, entry := range entries {
		for _, file := range entry.Files {
			if shared[file] {
				continue
			}
			if err := d.removeFrom(file, entry.ID); err != nil {
				return err
			}
			d.trash[entry.ID] = append(d.trash[entry.ID], file)
		}
		if entry.Kind == resources.KindSkill {
			d.emptied = append(d.emptied, foldersOf(entry)...)
		}
	}
	return nil
}

// foldersOf returns a skill's folder and those in it that hold its files, each after those below it.
func foldersOf(skill layering.Entry) []string {
	top := path.Dir(skill.File)
	dirs := []string{top}
	for _, file := range skill.Bundled {
		for dir := path.Dir(file); dir != top; dir = path.Dir(dir) {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	slices.Reverse(dirs)
	return slices.Compact(dirs)
}

// removeFrom deletes a file, or only the resource's table if it is a config file.
func (d *draft) removeFrom(file string, id resources.ID) error {
	if !d.isConfig(file) {
		return d.put(id, file, nil)
	}
	data, err := d.read(file)
	if err != nil {
		return err
	}
	edits := []resources.Edit{resources.Unset("tools", "script", id.Name)}
	if id.Kind == resources.KindProfile {
		edits = []resources.Edit{resources.Unset("agents", "inline", id.Name), resources.Unset("agents", "script", id.Name)}
	}
	if data, err = resources.EditTOML(data, edits...); err != nil {
		return err
	}
	return d.put(id, file, append([]byte{}, data...))
}
