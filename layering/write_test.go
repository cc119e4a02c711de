package layering_test

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

func TestApplyUndoesOnFailure(t *testing.T) {
	p := project(t, files{"a.toml": "old", "file": ""})
	err := p.Apply([]layering.Change{
		{File: "a.toml", Data: []byte("new")}, {File: "b.toml", Data: []byte("new")}, {File: "file/c.toml", Data: []byte("new")},
	})
	data, _ := p.Read("a.toml")
	if _, statErr := os.Stat(p.Abs("b.toml")); err == nil || string(data) != "old" || statErr == nil {
		t.Errorf("Apply: %v; a.toml: %q; b.toml: %v", err, data, statErr)
	}
}

func TestTrashGivesTheNewestCopy(t *testing.T) {
	p := project(t, files{"~/agents/g.toml": "global"})
	id := resources.ID{Kind: resources.KindMCP, Name: "team/x"}
	if _, err := p.Trashed(id); err == nil {
		t.Error("found a copy in an empty trash")
	}
	for _, text := range []string{"first", "second"} {
		write(t, p, files{"mcps/team/x/mcp.json": text})
		must(t, p.Trash(id, "mcps/team/x/mcp.json", "mcps/team/x/tools.lock"))
	}
	global, file := resources.ID{Kind: resources.KindAgent, Name: "g"}, p.File(resources.LayerGlobal, "agents", "g.toml")
	must(t, p.Trash(global, file))
	for id, want := range map[resources.ID]layering.Change{
		id:     {File: "mcps/team/x/mcp.json", Data: []byte("second")},
		global: {File: file, Data: []byte("global")},
	} {
		got, err := p.Trashed(id)
		if diff := cmp.Diff([]layering.Change{want}, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", id, err, diff)
		}
	}
}

func TestTrashPassesOverWhatIsNoCopy(t *testing.T) {
	const file = ".ctx/agents/a.toml"
	const trash = ".ctx/data/trash/agent/a/"
	id := resources.ID{Kind: resources.KindAgent, Name: "a"}
	p := project(t, files{
		file: "new",
		trash + "29990101T000000.000000000Z/" + file:                         "real",
		trash + "29990102T000000.000000000Z/.ctx/agents/.agt-ABCDEFGHIJ.tmp": "half",
		trash + "29990103T000000.000000000Z.unfinished/" + file:              "part",
	})
	must(t, os.Mkdir(p.Abs(trash+"29990104T000000.000000000Z"), 0o700))
	want := func(text string) {
		t.Helper()
		got, err := p.Trashed(id)
		if err != nil || len(got) != 1 || string(got[0].Data) != text {
			t.Errorf("got %q, %v; want %q", got, err, text)
		}
	}
	want("real")
	// The clock is now behind those copies.
	must(t, p.Trash(id, file))
	want("new")
}

func TestLockExcludesOtherWriters(t *testing.T) {
	p := project(t, nil)
	unlock, err := p.Lock(t.Context())
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := p.Lock(ctx); err == nil {
		t.Fatal("two writers hold the lock")
	}
	unlock()
	unlock, err = p.Lock(t.Context())
	must(t, err)
	unlock()
}
