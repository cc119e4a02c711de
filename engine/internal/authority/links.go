package authority

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// A symbolic link changes what a path means without any change to the resource that names it.

// maxLinks ends a loop of symbolic links.
const maxLinks = 40

// leadsTo resolves the links in a path of the project, until it leaves the project.
func leadsTo(root fs.FS, name string) string {
	reached, rest := ".", name
	for links := 0; rest != "" && links < maxLinks; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		next := path.Join(reached, part)
		target, err := fs.ReadLink(root, next)
		switch target = filepath.ToSlash(target); {
		case err != nil:
			reached = next
		case path.IsAbs(target) || filepath.IsAbs(target):
			return path.Join(target, rest)
		default:
			links++
			rest = target + "/" + rest
		}
	}
	return path.Join(reached, rest)
}

// readLinks notes where each of the names leads, if that is elsewhere.
func (s *State) readLinks(root fs.FS, names []string) {
	for _, name := range names {
		if target := leadsTo(root, name); target != name {
			s.links[name] = target
		}
	}
}

// namedPaths returns the paths of the project that sources and bindings name.
func namedPaths(snapshot *layering.Snapshot) []string {
	var names []string
	for _, connector := range snapshot.Config.Connectors {
		names = append(names, folderOf(connector)...)
	}
	for _, binding := range snapshot.Bindings {
		names = append(names, pathsOf(binding)...)
	}
	return names
}

func folderOf(connector *resources.Connector) []string {
	if connector.Type != "filesystem" {
		return nil
	}
	return localPaths(connector.Root)
}

func pathsOf(binding *resources.Binding) []string {
	if binding == nil {
		return nil
	}
	return localPaths(append(spelledOut(binding), text(binding.Fixed["path"]), text(binding.Fixed["cwd"]))...)
}

func localPaths(names ...string) (local []string) {
	for _, name := range names {
		if filepath.IsLocal(name) {
			local = append(local, path.Clean(filepath.ToSlash(name)))
		}
	}
	return local
}

// retargeted reports those of the paths that both sides name, and that now lead elsewhere.
func (c *comparison) retargeted(was, now []string, through string) {
	for _, name := range now {
		from, to := c.before.target(name), c.after.target(name)
		if from != to && slices.Contains(was, name) {
			const format = "now reaches %s as %s %s, since a symbolic link changed (was %s)"
			c.report(Widened, resources.Position{File: name, Line: 1}, format, word(to), word(name), through, word(from))
		}
	}
}

func (s *State) target(name string) string {
	if target, ok := s.links[name]; ok {
		return target
	}
	return name
}

// sourceLinks compares the links to a source's folder, and those in it if it follows them.
func (c *comparison) sourceLinks(was, now *resources.Connector, through string) {
	c.retargeted(folderOf(was), folderOf(now), through)
	if !was.FollowSymlinks || !now.FollowSymlinks || folderOf(now) == nil {
		return
	}
	root := c.after.target(folderOf(now)[0])
	inside := slices.DeleteFunc(keys(c.before.links, c.after.links), func(name string) bool { return !within(name, root) })
	c.retargeted(inside, inside, through)
}

func followsLinks(snapshot *layering.Snapshot) bool {
	for _, connector := range snapshot.Config.Connectors {
		if connector.FollowSymlinks {
			return true
		}
	}
	return false
}
