package manage

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Category creates or deletes a category of MCP servers.
type Category struct {
	Name   string
	Global bool
	Delete bool
	// Recursive also deletes the servers in it, and what refers to them.
	Recursive bool
}

// keepFile lets git, which stores no folders, store an empty category.
const keepFile = ".gitkeep"

func (c Category) target() Target { return Target{Kind: "category", Name: c.Name, Global: c.Global} }

func (c Category) draft(d *draft) error {
	id := resources.ID{Kind: d.target.Kind, Name: c.Name}
	var dirs, known []string
	for _, category := range d.Before.Categories {
		if known = append(known, category.Name); category.Name == c.Name && category.Layer == d.Layer {
			dirs = append(dirs, category.Dir)
		}
	}
	switch {
	case !c.Delete && len(dirs) > 0:
		return resources.CodeExists.Errorf("the category %q already exists, at %s", c.Name, dirs[0]).
			WithHint("`agt mcp category list` shows the categories")
	case !c.Delete:
		if err := validPart(c.Name); err != nil {
			return err
		}
		return d.put(id, path.Join(d.categoryDir(c.Name), keepFile), []byte{})
	case len(dirs) == 0 && slices.Contains(known, c.Name):
		return resources.CodeUsage.Errorf("the category %q is not in the %s layer", c.Name, d.Layer).
			WithHint("--global selects the global layer")
	case len(dirs) == 0:
		return notFound(c.Name, known, "`agt mcp category list` shows the categories", "no category is named %q", c.Name)
	}
	servers := slices.DeleteFunc(slices.Clone(d.view.Entries), func(e layering.Entry) bool {
		return e.Kind != resources.KindMCP || !slices.Contains(dirs, path.Dir(path.Dir(e.File)))
	})
	all := append(servers, d.users(servers...)...)
	if len(all) > 0 && !c.Recursive {
		return inUse("the category "+c.Name, all, "pass --recursive to delete these too")
	}
	if err := d.removeAll(all); err != nil {
		return err
	}
	for _, dir := range dirs {
		if err := d.put(id, path.Join(dir, keepFile), nil); err != nil {
			return err
		}
	}
	d.emptied = dirs
	return nil
}

// categoryDir returns where new servers of a category go: under the top-level
// mcps folder if the project has one.
func (d *draft) categoryDir(name string) string {
	dirs := d.project.ServerDirs(d.Layer)
	if info, err := os.Stat(d.project.Abs(dirs[len(dirs)-1])); err == nil && info.IsDir() {
		return path.Join(dirs[len(dirs)-1], name)
	}
	return path.Join(dirs[0], name)
}

// splitRef takes a server reference apart, and checks both parts.
func splitRef(ref string) (category, name string, err error) {
	category, name, ok := strings.Cut(ref, "/")
	if !ok {
		category, name = resources.DefaultCategory, ref
	}
	if err := validPart(category); err != nil {
		return "", "", err
	}
	return category, name, validPart(name)
}

func validPart(name string) error {
	if err := resources.ValidName(name); err != nil {
		return resources.CodeInvalid.Errorf("%v", err).WithHint("choose another name")
	}
	if strings.Contains(name, ".") {
		return resources.CodeInvalid.Errorf("%q cannot name a server or category: in mcp.<server>.<tool> a dot ends the name", name).
			WithHint(`use "-" instead`)
	}
	return nil
}
