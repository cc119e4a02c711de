package engine_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
)

// randomWorker returns an agent with random permissions and random bindings, and the files of those.
// Given the chance, it reads each file, and creates one beside each.
func randomWorker(random *rand.Rand, name string, files []string) (member, map[string]string) {
	scopes := []string{
		"", "", "",
		"[restrictions]\npaths = ['docs']", "[restrictions]\npaths = ['docs/*']", "[restrictions]\npaths = ['docs/api', 'src']",
		"[restrictions]\npaths = ['**/*.md']", "[restrictions]\npaths = ['src/**', 'top.md']", "[restrictions]\npaths = ['.']",
		"[restrictions]\npaths = ['docs/secret.env', 'docs']", "[restrictions]\npaths = ['{docs,src}/*.md']",
	}
	permissions := []string{
		"allow = ['agent_delegate', 'read_only', 'workspace_write']",
		"allow = ['agent_delegate', 'read_only', 'workspace_write']",
		"allow = ['agent_delegate', 'read_only', 'workspace_write']",
		"allow = ['agent_delegate', 'read_only']\nrequire_approval = ['workspace_write']",
		"allow = ['agent_delegate', 'read_only']",
		"allow = ['agent_delegate', 'workspace_write']",
	}
	m := member{permissions: permissions[random.IntN(len(permissions))], tools: []string{name + ".read", name + ".create"}}
	bindings := map[string]string{}
	for _, verb := range []string{"read", "create"} {
		const format = "[tool]\nname = '%s.%s'\nimplementation = 'builtin.scoped_file_%s'\n%s\n"
		bindings[".ctx/tools/"+name+"-"+verb+".toml"] = fmt.Sprintf(format, name, verb, verb, scopes[random.IntN(len(scopes))])
	}
	var calls []enginetest.Turn
	for _, file := range files {
		calls = append(calls, enginetest.Call(name+".read", fmt.Sprintf(`{"path":%q}`, file)))
		calls = append(calls, enginetest.Call(name+".create", fmt.Sprintf(`{"path":%q,"text":"x"}`, besides(file))))
	}
	m.model = enginetest.Script(enginetest.Calls(calls...), enginetest.Say("done"))
	return m, bindings
}

func besides(file string) string {
	return filepath.ToSlash(filepath.Join(filepath.Dir(file), "new-"+filepath.Base(file)))
}

// Nobody can be asked here, so a call that completes is one that needed no approval.
func TestAChildDoesNothingThatAnAgentAboveItCouldNot(t *testing.T) {
	t.Parallel()
	files := []string{"top.md", "docs/a.md", "docs/api/b.md", "docs/secret.env", "src/c.go", "src/d.md"}
	names := []string{"tester", "middle", "leaf"}
	random := rand.New(rand.NewPCG(20, 6))
	done, withheld := 0, 0
	for round := range 25 {
		members := team{}
		bindings := map[string]string{}
		for i, name := range names {
			m, own := randomWorker(random, name, files)
			if i+1 < len(names) {
				m.delegates = names[i+1 : i+2]
			}
			members[name] = m
			for file, text := range own {
				bindings[file] = text
			}
		}
		f := newTeam(t, members)
		for file, text := range bindings {
			f.write(file, text)
		}
		for _, file := range files {
			f.write(file, "text")
		}
		f.write(".gitignore", "secret.env\n")
		f.Reload()
		_, untrusted, err := f.Trust().List()
		must(t, err)
		must(t, f.Trust().Grant(t.Context(), untrusted))

		// completed runs an agent, and says which calls of the last run in its tree completed.
		completed := func(agent string) (calls []bool) {
			run, err := f.Runs().Start(t.Context(), agent, "go", allowWrites())
			must(t, err)
			for _, file := range files {
				_ = os.Remove(filepath.Join(f.dir, besides(file)))
			}
			tree := run.Tree()
			for _, call := range tree[len(tree)-1].Calls {
				calls = append(calls, call.Status == engine.CallCompleted)
			}
			return calls
		}
		alone := [][]bool{completed("tester"), completed("middle"), completed("leaf")}
		for i, name := range names[:2] {
			members[name] = leadOf(names[i+1])
		}
		for i, did := range completed("tester") {
			couldAll := !slices.ContainsFunc(alone, func(calls []bool) bool { return !calls[i] })
			switch {
			case did && !couldAll:
				t.Fatalf("round %d: the leaf made call %d, for %s, which not all could alone: %v\n%v", round, i, files[i/2], alone, bindings)
			case did:
				done++
			case alone[2][i]:
				withheld++
			}
		}
	}
	if done < 20 || withheld < 20 {
		t.Errorf("the leaves made %d calls and were kept from %d, which tests too little", done, withheld)
	}
}
