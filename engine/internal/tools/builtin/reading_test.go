package builtin

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/agt/agt/engine/internal/secret"
	"github.com/agt/agt/index"
)

// index gives the project a source for each folder, named after it.
func (p *project) index(folders ...string) {
	p.t.Helper()
	var sources []index.Source
	for _, folder := range folders {
		sources = append(sources, index.Source{Name: "filesystem:" + strings.Replace(folder, ".", "project", 1), Root: p.path(folder)})
	}
	ix := index.Open(p.t.TempDir(), index.Config{Sources: sources})
	p.t.Cleanup(func() { ix.Close() })
	_, err := ix.Sync(p.t.Context(), index.SyncOptions{})
	must(p.t, err)
	p.Knowledge = ix
}

func TestAModelReadsNumberedPages(t *testing.T) {
	p := newProject(t, map[string]string{"a.txt": "one\r\ntwo", "long.txt": strings.Repeat("a line of the file\n", 6000)})
	p.binding.Restrictions.MaxOutputBytes = 128 << 10
	if got := p.text("workspace.read", args{"path": "long.txt"}); got != p.content("long.txt") {
		t.Errorf("a program gets %d bytes", len(got))
	}
	p.binding.ForModel = true
	p.want("workspace.read", args{"path": "a.txt"}, "a.txt (lines 1-2 of 2)\n1\tone\n2\ttwo\n")
	if got := p.text("workspace.read", args{"path": "long.txt"}); len(got) > 32<<10 || len(got) < 24<<10 {
		t.Errorf("a model gets %d bytes", len(got))
	}
}

func TestTheWayOnReachesEveryCharacter(t *testing.T) {
	long := strings.Repeat("é<\"word\"> ", 20_000)
	for _, text := range []string{long, "short\n" + long + "\n" + strings.Repeat("line\n", 9000)} {
		p := newProject(t, map[string]string{"f.txt": text})
		p.index(".")
		for name, key := range map[string]string{"workspace.read": "path", "get": "id"} {
			for _, p.binding.ForModel = range []bool{true, false} {
				if got := p.readOn(name, args{key: "f.txt"}); strings.TrimSpace(got) != strings.TrimSpace(text) {
					t.Errorf("%s (model: %v) gives %d of %d bytes", name, p.binding.ForModel, len(got), len(text))
				}
			}
		}
	}
}

// readOn follows a tool's advice to the end of a file, and joins the pages.
func (p *project) readOn(name string, arguments args) string {
	advice := regexp.MustCompile(`\[truncated .*continue with start_line=(\d+)(?: and start_column=(\d+))?\]\n$`)
	added := regexp.MustCompile(`(?m)^f.txt \(lines .*\n|^\d+\t|\[line cut\]\n|^\[truncated .*\n`)
	var whole strings.Builder
	for {
		page := p.text(name, arguments)
		whole.WriteString(added.ReplaceAllString(page, ""))
		next := advice.FindStringSubmatch(page)
		if next == nil {
			return whole.String()
		}
		arguments["start_line"] = json.Number(next[1])
		delete(arguments, "start_column")
		if next[2] != "" {
			arguments["start_column"] = json.Number(next[2])
		}
	}
}

func TestAModelSearchesInPlainText(t *testing.T) {
	p := newProject(t, map[string]string{
		"docs/ship.md": "Say \"deploy\" & <go>.\n" + strings.Repeat("More.\n", 99),
		"docs/same.md": "A zebra.\n", "notes/same.md": "A horse.\n",
	})
	p.index("docs", "notes")
	if got := p.text("search", args{"query": "deploy"}); got != "" {
		t.Errorf("a program gets the text %q, and not only JSON", got)
	}
	p.binding.ForModel = true
	p.want("search", args{"query": "deploy"}, "docs/ship.md:1-39 (in 1-100)\nSay \"deploy\" & <go>.\n"+strings.Repeat("More.\n", 38)+"\n")
	p.want("search", args{"query": "unicorn"}, noResults)

	heading := firstLine(p.text("search", args{"query": "zebra"}))
	p.want("get", args{"id": strings.TrimPrefix(heading, "docs/same.md:1-1 id=")}, "docs/same.md (lines 1-1 of 1)\n1\tA zebra.\n")
}

func TestASearchNamesTheFunctionThatItsLinesDoNot(t *testing.T) {
	filler := strings.Repeat("\ttotal++\n", 40)
	p := newProject(t, map[string]string{
		"src/long.go":  "package p\n\nfunc Release() {\n" + filler + "\tdeploy()\n" + filler + "}\n",
		"src/short.go": "package p\n\nfunc Revert() { rollback() }\n",
	})
	p.index("src")
	p.binding.ForModel = true
	if got := firstLine(p.text("search", args{"query": "deploy"})); !strings.HasSuffix(got, " symbol=Release") {
		t.Errorf("the middle of a function is under %q", got)
	}
	if got := firstLine(p.text("search", args{"query": "rollback"})); strings.Contains(got, "symbol=") {
		t.Errorf("a whole function is under %q", got)
	}
}

func TestASearchIsMostlyPassageText(t *testing.T) {
	files := map[string]string{}
	for i := range 20 {
		name := fmt.Sprintf("service/src/main/java/com/example/billing/Invoice%d.java", i)
		files[name] = strings.Repeat("    total += 1;\n", 40) + "    deploy();\n" + strings.Repeat("}\n", 3)
	}
	p := newProject(t, files)
	p.index(".")
	p.binding.ForModel = true
	output := p.text("search", args{"query": "deploy"})
	text := regexp.MustCompile(`(?m)^(service/.*)?\n`).ReplaceAllString(output, "")
	if strings.Count(text, "deploy();") != 12 || 100*len(text) < 85*len(output) {
		t.Errorf("%d of %d bytes are passage text:\n%s", len(text), len(output), output)
	}
}

func TestAbsolutePathsInsideTheProject(t *testing.T) {
	p := newProject(t, map[string]string{"docs/a.md": "a\n", "b.md": "b\n"})
	p.commit()
	p.index("docs")
	p.text("workspace.patch", args{"path": p.path("b.md"), "old_text": "b", "new_text": "c"})
	p.text("workspace.create", args{"path": p.path("new/d.md"), "text": "d"})
	p.want("workspace.read", args{"path": p.path("new/d.md")}, "d")
	p.want("get", args{"id": p.path("docs/a.md")}, "a.md (lines 1-1 of 1)\n1\ta\n")
	p.refuses("get", args{"id": p.path("a.md")}, "not_found", "no document")
	if got := p.text("git.diff", args{"path": p.path("b.md")}); !strings.HasSuffix(got, "-b\n+c\n") {
		t.Errorf("the diff is %q", got)
	}
	p.binding.Config = json.RawMessage(`{"root":"docs"}`)
	p.want("workspace.read", args{"path": p.path("docs/a.md")}, "a\n")
	p.refuses("workspace.read", args{"path": p.path("b.md")}, "denied", "outside "+p.path("docs"))
}

func TestErrorsNameWhatExists(t *testing.T) {
	p := newProject(t, map[string]string{
		"src/util/parse.go": "package parse\n", "src/main.go": "", ".gitignore": "private/\n", "private/plan.md": "",
	})
	p.commit()
	p.index(".")
	for name, want := range map[string]string{
		"parse.go":      "that name is at src/util/parse.go",
		"src/mian.go":   `in the folder "src", did you mean "main.go"?`,
		"src/utl/x.go":  `in the folder "src", did you mean "util/"?`,
		"src/nothing.c": `the folder "src" holds main.go, util/`,
		"plan.md":       `the folder "." holds .ctx/, .gitignore, src/`,
	} {
		p.refuses("workspace.read", args{"path": name}, "not_found", want)
	}
	p.refuses("process.exec", args{"argv": []string{"git"}, "cwd": "util"}, "not_found", "that name is at src/util")
	p.refuses("get", args{"id": "parse.go"}, "not_found", "finds src/util/parse.go")
	p.refuses("get", args{"id": "src/main.go:1-4"}, "not_found", `give only "src/main.go"`)
	p.refuses("git.diff", args{"rev": "master"}, "not_found", "such as main, HEAD~1")
	p.binding.ForModel = true
	p.want("git.diff", args{"path": "main.go"}, "No changes.\n[\"main.go\" does not exist; that name is at src/main.go]\n")
}

const settings = `{
  "mcpServers": {
    "tracker": {
      "args": [
        "--token",
        "%s",
        "--port",
        "8080",
        "%s"
      ],
      "env": {"API_KEY": "swordfish-1234", "OTHER_KEY": "${FROM_ENV}"}
    }
  }
}
`

func TestTokensInSettingsAreMasked(t *testing.T) {
	for _, file := range []string{".mcp.json", ".cursor/mcp.json"} {
		p := newProject(t, map[string]string{file: fmt.Sprintf(settings, "hunter2-value", "--slow"), "a.go": `apiKey = "swordfish-5678"`})
		p.link("alias", file)
		p.commit()
		p.index(".")
		patch, call := p.prepare("workspace.patch", args{"path": file, "old_text": "--slow", "new_text": "--fast"})
		preview, err := patch.Preview(t.Context(), call)
		must(t, err)
		_, err = patch.Run(t.Context(), call)
		must(t, err)
		_, missed := p.call("workspace.patch", args{"path": file, "old_text": `"env": {"API_KEY": "sword`, "new_text": "x"})
		outputs := map[string]string{"preview": preview.Diff, "failed patch": fmt.Sprint(missed)}
		for name, arguments := range map[string]args{
			"workspace.read": {"path": "alias", "start_line": 6},
			"get":            {"id": file, "start_line": 6},
			"search":         {"query": "port env"},
			"git.diff":       {},
		} {
			r, err := p.call(name, arguments)
			must(t, err)
			outputs[name] = r.Text + string(r.JSON)
		}
		for name, output := range outputs {
			if strings.Contains(output, "hunter2") || strings.Contains(output, "swordfish") || !strings.Contains(output, secret.Mask) {
				t.Errorf("%s of %s gives %s", name, file, output)
			}
		}
		for _, old := range []string{"API_KEY", "--token", `agt]", "OTHER`} {
			p.refuses("workspace.patch", args{"path": file, "old_text": old, "new_text": "x"}, "invalid_arguments", "uncover a credential")
		}
		if got := p.content(file); got != fmt.Sprintf(settings, "hunter2-value", "--fast") {
			t.Errorf("the file holds %s", got)
		}
		p.want("workspace.read", args{"path": "a.go"}, `apiKey = "swordfish-5678"`)
	}
}

func TestAPartOfACredentialIsMasked(t *testing.T) {
	const key = "apple river stone\nmaple cloud lantern"
	p := newProject(t, map[string]string{"f.txt": "key: " + key + "\nend\n"})
	p.knowSecret(key)
	p.index(".")
	p.want("get", args{"id": "f.txt", "start_line": 2}, "f.txt (lines 2-3 of 3)\n2\t"+secret.Mask+"\n3\tend\n")
	p.want("workspace.read", args{"path": "f.txt", "start_line": 2, "start_column": 2}, secret.Mask[1:]+"\nend\n")
}

// A change on each line in turn puts every part of the credential at a hunk's start, at its end and in its heading.
func TestAHunkShowsNoLineOfACredential(t *testing.T) {
	const key = "apple river stone\nmaple cloud lantern"
	const margin = "1\n2\n3\n4\n5\n6\n"
	lines := strings.SplitAfter(margin+"key: "+key+"\n"+margin, "\n")
	p := newProject(t, map[string]string{"f.txt": strings.Join(lines, "")})
	p.knowSecret(key)
	p.commit()
	for i := range lines {
		changed := slices.Clone(lines)
		changed[i] = "changed\n"
		p.write("f.txt", strings.Join(changed, ""))
		got := p.text("git.diff", args{})
		if strings.Contains(got, "apple") || strings.Contains(got, "maple") || !strings.Contains(got, "+changed\n") {
			t.Errorf("a change on line %d gives\n%s", i+1, got)
		}
	}

	// Without the rest of the credential, its words are ordinary text.
	p.write("fruit.txt", "apple river stone\n")
	p.git("add", "fruit.txt")
	p.want("git.diff", args{"path": "fruit.txt"}, p.git("diff", "HEAD", "fruit.txt"))
}

func TestAModelCanGiveASearchsPathToEveryTool(t *testing.T) {
	p := newProject(t, map[string]string{"README.md": "ferry\n", "docs/README.md": "heron\n", "docs/docs/README.md": "otter\n"})
	p.index("docs")
	p.binding.ForModel = true
	p.want("search", args{"query": "otter"}, "docs/docs/README.md:1-1\notter\n\n")
	for _, name := range []string{"get", "workspace.read"} {
		key := map[string]string{"get": "id", "workspace.read": "path"}[name]
		p.want(name, args{key: "docs/docs/README.md"}, "docs/docs/README.md (lines 1-1 of 1)\n1\totter\n")
	}
	// In its source, this file's path is that of the other.
	if got := p.text("search", args{"query": "heron"}); !strings.HasPrefix(got, "docs/README.md:1-1 id=") {
		t.Errorf("got %q", got)
	}
}
