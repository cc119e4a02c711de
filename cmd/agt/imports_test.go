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
		{"layering/gitdir", "layering/atomicfile", "layering/child"},
		{"layering/gitignore"},
		{"resources", "index"},
		{"layering"},
		{"layering/history", "layering/watch"},
		{"engine/model"},
		{"engine/tool", "engine/profile", "engine/enginetest"},
		internal("engine", "models/provider plainjson problem grep kept stems subpath excerpt"),
		internal("engine", "digest reread secret proc program policy models/wire"),
		internal("engine", "trust authority subprocess sandbox journal recording safegit s3"),
		internal("engine", "documents"),
		internal("engine", "manage layers knowledge changes worktree tracing"),
		// The adapters share a level, so that none imports another.
		slices.Concat(
			internal("engine", "models/openai models/anthropic models/ollama models/extractive models/model2vec"),
			internal("engine", "tools/builtin mcpclient tools/lua harness/codex"),
		),
		internal("engine", "gate"),
		internal("engine", "loop memory"),
		internal("engine", "queue harness models toolset"),
		internal("engine", "run servers"),
		internal("engine", "suite"),
		{"engine"},
		internal("cmd", "render clients web"),
		internal("cmd", "terminal"),
		internal("cmd", "acp server console"),
		{"cmd/cli"},
		{"cmd/agt", "examples/host"},
	}
}

// levelOf returns a package's level and the listed package that it belongs to.
func levelOf(path string) (int, string) {
	for _, candidate := range []string{path, path[:max(0, strings.LastIndex(path, "/internal/"))]} {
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
