// Package program finds the files that a resource's command line may run. It
// reads nothing: most of the paths that it returns name no file.
package program

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// OfServer returns the absolute paths that a server's command line may name.
func OfServer(server *resources.Server, root string) []string {
	if server.Transport != resources.TransportStdio {
		return nil
	}
	cwd := strings.ReplaceAll(server.Cwd, "${project}", root)
	places := map[string]string{"project": root, "cwd": cwd, "workspace": cwd}
	argv := append([]string{server.Command}, server.Args...)
	for i, arg := range argv {
		// The environment is not read here, so any other variable counts as its default.
		if expanded, err := resources.Expand(arg, func(name string) (string, bool) { return places[name], true }); err == nil {
			argv[i] = expanded
		}
	}
	return named(argv, cwd, root)
}

// OfTool is OfServer for a tool that runs a program, and whose binding fixes the argv.
func OfTool(t layering.Tool, root string) []string {
	if t.Binding == nil || !t.Traits.RunsProgram {
		return nil
	}
	return CommandOf(t.Binding.Fixed, root).Paths(root)
}

// Command is what a call of a tool that runs a program would start.
type Command struct {
	Argv []string
	// Dir is absolute.
	Dir string
}

// CommandOf reads a call's arguments, or those that a binding fixes. With no cwd, the folder is the root.
func CommandOf(arguments map[string]json.RawMessage, root string) Command {
	var c Command
	// An argument that is absent stays empty.
	_ = json.Unmarshal(arguments["argv"], &c.Argv)
	_ = json.Unmarshal(arguments["cwd"], &c.Dir)
	if !filepath.IsAbs(c.Dir) {
		c.Dir = filepath.Join(root, c.Dir)
	}
	return c
}

// Paths returns the absolute paths that the command may name.
func (c Command) Paths(root string) []string { return named(c.Argv, c.Dir, root) }

// OfModel is OfServer for the command that prints a model's key.
func OfModel(m *resources.Model, root string) []string { return named(m.APIKeyCommand, root, root) }

// OfSchedule is OfServer for the command that is told of a schedule's failures.
func OfSchedule(s *resources.Schedule, root string) []string {
	return named(s.OnFailureArgv(), root, root)
}

// named takes each argument whole, after "=", as words of a shell line, and as a Python module.
func named(argv []string, cwd, root string) (paths []string) {
	separates := func(r rune) bool { return strings.ContainsRune(" \t\n=;&|<>()'\"", r) }
	for i, arg := range argv {
		_, value, _ := strings.Cut(arg, "=")
		names := []string{arg, value}
		// The root is set aside, since it may hold separators itself.
		for _, word := range strings.FieldsFunc(strings.ReplaceAll(arg, root, "\x00"), separates) {
			names = append(names, strings.ReplaceAll(word, "\x00", root))
		}
		if i > 0 && argv[i-1] == "-m" {
			module := strings.ReplaceAll(arg, ".", "/")
			names = append(names, module+".py", module+"/__main__.py")
		}
		for _, name := range names {
			if !filepath.IsAbs(name) {
				name = filepath.Join(cwd, name)
			}
			paths = append(paths, filepath.Clean(name))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
