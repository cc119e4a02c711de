package history

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/agt/agt/resources"
)

func TestSHA256Repository(t *testing.T) {
	f := newFixture(t, "sub", "--object-format=sha256")
	f.write(a, agent("a"))
	f.wantStatus("added agent/a")
	commit, err := f.Commit(t.Context(), "first")
	if err != nil || len(commit.Hash) != 64 {
		t.Fatalf("got %+v, %v", commit, err)
	}
	f.wantStatus("")
	f.commitAll("second", a, agent("a", "search"))
	commits, err := f.Repo.Log(t.Context(), f.snapshot(), nil, 0)
	if err != nil || len(commits) != 2 || summary(commits[0].Changes) != "modified agent/a" {
		t.Errorf("got %+v, %v", commits, err)
	}
	_, err = f.Restore(t.Context(), resources.ID{Kind: resources.KindAgent, Name: "a"}, "HEAD~1")
	if err != nil || f.read(a) != agent("a") {
		t.Errorf("got %q, %v", f.read(a), err)
	}
	f.wantStatus("modified agent/a")
}

func TestWhatASparseCheckoutLeavesOutIsNotDeleted(t *testing.T) {
	const serverFile = "mcps/team/s/mcp.json"
	usesServer := strings.Replace(agent("a"), "tools = []", `mcps = ["team/s"]`, 1)
	for _, index := range []string{"--no-sparse-index", "--sparse-index"} {
		f := newFixture(t, "sub")
		f.commitAll("first", a, agent("a"), b, agent("b"))
		f.commitAll("second", a, usesServer, serverFile, server, "scripts/run.sh", "true")
		f.sh("sparse-checkout", "set", "--cone", index, ".ctx")
		if f.read(serverFile) != "" {
			t.Fatal("the server is still checked out")
		}
		f.wantStatus("")
		changes, err := f.Diff(t.Context(), f.snapshot(), "HEAD~1")
		if err != nil || summary(changes) != "modified agent/a; added mcp/team/s" || !strings.Contains(changes[1].Patch, "example.com") {
			t.Errorf("got %+v, %v", changes, err)
		}
		if shared, err := f.Shared(t.Context()); err != nil || shared.Servers["team/s"] == nil {
			t.Errorf("the shared snapshot lacks the server: %v", err)
		}
		if script, err := fs.ReadFile(f.Worktree(t.Context()), "scripts/run.sh"); string(script) != "true" {
			t.Errorf("got %q, %v", script, err)
		}
		f.write(a, "# note\n"+usesServer, b, "")
		commit, err := f.Commit(t.Context(), "third")
		if err != nil || summary(commit.Changes) != "modified agent/a cosmetic; deleted agent/b" {
			t.Errorf("got %+v, %v", commit, err)
		}
		f.sh("cat-file", "-e", "HEAD:./"+serverFile)
	}
}

func TestAChangeThatIsOnlyStaged(t *testing.T) {
	f := newFixture(t, "sub")
	want := func(summarised string) []Change {
		t.Helper()
		changes, err := f.Diff(t.Context(), f.snapshot(), "")
		status, _ := f.Status(t.Context(), f.snapshot())
		if err != nil || summary(changes) != summarised || summary(status) != summarised {
			t.Fatalf("got %q and %q, %v; want %q", summary(changes), summary(status), err, summarised)
		}
		return changes
	}
	f.write(a, agent("a"))
	f.sh("add", a)
	f.write(a, "")
	want("added agent/a staged")

	f.commitAll("first", a, agent("a"), b, agent("b"), config, profile)
	f.write(a, agent("a", "search"), config, strings.Replace(profile, "one", "two", 1))
	f.sh("add", "-A")
	want("modified agent/a; modified config/config; modified profile/p")
	f.write(a, agent("a"), config, profile)
	f.sh("rm", "-q", "--cached", b)
	changes := want("modified agent/a staged; deleted agent/b staged; modified config/config staged; modified profile/p staged")
	if !strings.Contains(changes[0].Patch, `+tools = ["search"]`) {
		t.Errorf("got %s", changes[0].Patch)
	}
	if _, err := f.Commit(t.Context(), "second"); err == nil || !strings.Contains(err.Error(), "only staged") {
		t.Errorf("got %v", err)
	}
}
