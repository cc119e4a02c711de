// Package program finds the files that a resource's command line may run. It
// reads nothing: most of the paths that it returns name no file.
package program

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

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
		// A variable's default is all that the files say of it.
		if expanded, err := resources.Expand(arg, func(name string) (string, bool) { return places[name], true }); err == nil {
			argv[i] = expanded
		}
	}
	return named(argv, cwd, root)
}

// OfBinding is OfServer for a binding of process.exec whose argv is fixed.
func OfBinding(binding *resources.Binding, root string) []string {
	var argv []string
	if binding.Implementation != "builtin.process_exec" || json.Unmarshal(binding.Fixed["argv"], &argv) != nil {
		return nil
	}
	var cwd string
	_ = json.Unmarshal(binding.Fixed["cwd"], &cwd) // if it is not fixed, the root is the default
	return named(argv, filepath.Join(root, cwd), root)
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
