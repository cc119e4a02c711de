package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/agt/agt/"

// levels lists the packages, lowest first. One may import those of lower
// levels, and those in its own internal folder.
func levels() [][]string {
	internal := func(parent, names string) (paths []string) {
		for name := range strings.FieldsSeq(names) {
			paths = append(paths, parent+"/internal/"+name)
		}
		return paths
	}
	return [][]string{
		{"internal/gitignore"},
		{"resources", "index"},
		{"layering"},
		{"layering/history", "layering/watch"},
		{"engine/model"},
		{"engine/tool", "engine/profile", "engine/enginetest"},
		internal("engine", "plainjson"),
		internal("engine", "digest secret proc program policy wire"),
		internal("engine", "trust authority journal"),
		internal("engine", "manage"),
		// The adapters share a level, so that none imports another.
		internal("engine", "openai anthropic ollama extractive builtin mcpclient lua codex"),
		internal("engine", "gate"),
		internal("engine", "loop"),
		internal("engine", "queue harness"),
		{"engine"},
		internal("cmd", "render clients web"),
		internal("cmd", "server console"),
		{"cmd/cli"},
		{"cmd/agt", "examples/host"},
	}
}

// levelOf returns a package's level and the listed package that it belongs to.
func levelOf(path string) (int, string) {
	for _, candidate := range []string{path, strings.Split(path, "/internal/")[0]} {
		level := slices.IndexFunc(levels(), func(level []string) bool { return slices.Contains(level, candidate) })
		if level >= 0 && (candidate == path || candidate != "engine") {
			return level, candidate
		}
	}
	return -1, path
}

// list returns, for each package, the words of a `go list` field.
func list(t *testing.T, field string, patterns ...string) map[string][]string {
	t.Helper()
	out, err := exec.Command("go", append([]string{"list", "-f", `{{.ImportPath}} {{join .` + field + ` " "}}`}, patterns...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	packages := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		words := strings.Fields(line)
		packages[strings.TrimPrefix(words[0], module)] = words[1:]
	}
	return packages
}

func TestImportsPointDown(t *testing.T) {
	for path, imports := range list(t, "Imports", "../../...") {
		level, owner := levelOf(path)
		if level < 0 {
			t.Errorf("%s has no level: give it one here, and a line in docs/architecture.md", path)
		}
		for _, imported := range imports {
			imported, ours := strings.CutPrefix(imported, module)
			importedLevel, importedOwner := levelOf(imported)
			if ours && importedOwner != owner && importedLevel >= level {
				t.Errorf("%s imports %s", path, imported)
			}
		}
	}
}

func TestStaticPackagesCanStartNothing(t *testing.T) {
	for path, dependencies := range list(t, "Deps", "../../resources", "../../layering") {
		for _, dependency := range dependencies {
			if dependency == "os/exec" || dependency == "net/http" || dependency == "database/sql" || strings.Contains(dependency, "sqlite") {
				t.Errorf("%s depends on %s", path, dependency)
			}
		}
	}
}
