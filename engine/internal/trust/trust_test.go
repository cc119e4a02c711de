package trust

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newChecker(t *testing.T) Checker {
	return Checker{Store: NewStore(layering.Project{Root: t.TempDir(), GlobalDir: t.TempDir()})}
}

func TestOnlyTheGlobalLayerNeedsNoTrust(t *testing.T) {
	for _, layer := range []resources.Layer{resources.LayerGlobal, resources.LayerProject, "", "pack", "Global"} {
		origin := resources.Origin{Layer: layer}
		s := &layering.Snapshot{Project: layering.Project{Root: t.TempDir()}}
		s.Config.Connectors = map[string]*resources.Connector{"git:x": {Origin: origin, Type: "git"}}
		for kind, item := range map[string]*Item{
			"agent":    Agent(s, &resources.Agent{Origin: origin, Harness: "codex"}),
			"schedule": Schedule(&layering.Snapshot{}, &resources.Schedule{Origin: origin, Enabled: true}),
			"script":   ScriptTool(&resources.ScriptTool{Origin: origin}),
			"server":   Server(s, &resources.Server{Origin: origin}),
			"source":   Source(s, "git:x"),
		} {
			if trusted := newChecker(t).Covers(item); trusted != (layer == resources.LayerGlobal) {
				t.Errorf("a %s of layer %q is trusted: %v", kind, layer, trusted)
			}
		}
	}
}

func TestAStoreThatCannotBeReadTrustsNothing(t *testing.T) {
	item := &Item{ID: "mcp/a", Digest: "1"}
	for _, text := range []string{"", "{", `{"version":2,"grants":[{"id":"mcp/a","digest":"1"}]}`} {
		c := newChecker(t)
		must(t, c.Store.Add(t.Context(), []*Item{item}))
		must(t, c.Check(item))
		must(t, os.WriteFile(c.Store.Path(), []byte(text), 0o600))
		if c.Covers(item) || c.Check(item) == nil {
			t.Errorf("%q trusts the item", text)
		}
	}
}

// A version is trusted exactly if it was granted since its item was last revoked, whichever process did either.
func TestTrustIsWhatWasGrantedAndNotRevoked(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	project := layering.Project{Root: t.TempDir(), GlobalDir: t.TempDir()}
	stores := []Store{NewStore(project), NewStore(project)}
	items := []*Item{{ID: "a", Digest: "1"}, {ID: "a", Digest: "2"}, {ID: "b", Digest: "1"}}
	want := map[*Item]bool{}
	for step := range 40 {
		store := stores[random.IntN(len(stores))]
		chosen := items[random.IntN(len(items))]
		if random.IntN(3) > 0 {
			must(t, store.Add(t.Context(), []*Item{chosen}))
			want[chosen] = true
		} else {
			must(t, store.Revoke(t.Context(), []string{chosen.ID}))
			for _, item := range items {
				want[item] = want[item] && item.ID != chosen.ID
			}
		}
		for _, item := range items {
			if got := (Checker{Store: stores[0]}).Covers(item); got != want[item] {
				t.Fatalf("at step %d, %s@%s is trusted: %v", step, item.ID, item.Digest, got)
			}
		}
	}
}

// The digests here are those that the first release stored for these files.
func TestStoredDigestsStayTheSame(t *testing.T) {
	root, err := filepath.Abs(filepath.Join("testdata", "released"))
	must(t, err)
	dir := filepath.Join(root, ".ctx")
	catalog := layering.Catalog{Implementations: []layering.Implementation{{
		Name:   "builtin.process_exec",
		Tool:   "process.exec",
		Needs:  []resources.Capability{resources.ProcessExecute},
		Traits: resources.Traits{RunsProgram: true},
	}}}
	project := layering.Project{Root: root, Dir: dir, ConfigFile: filepath.Join(dir, "config.toml")}
	got := map[string]string{}
	for _, item := range All(project.LoadShared(nil, catalog)) {
		got[item.ID] = item.Digest
	}
	for id, want := range map[string]string{
		"config/db":           "a4c6c23f9bbcf953085e66e9df57c734a04ea7cf24f0f9d293f6602a5c20fffb",
		"config/embedding":    "a46653be40fff4c2d95780cd60f2827f853aaf3feb0df928842161aadf6473f9",
		"config/server":       "f72a453892c8a9034985dabcce27c72d182294d3fd7372825519801d13f006ee",
		"model/default":       "a46653be40fff4c2d95780cd60f2827f853aaf3feb0df928842161aadf6473f9",
		"source/git:handbook": "33768635413403680f4cc8885f8e650d34f537e2e2a6b43072231851d1eaba33",
		"mcp/remote":          "6915a6bc448f51bbaa8a3e11a9223e77cfb4811b6da993a102af2c067c93a3cb",
		"tool/hello":          "9f4a9be0ae912d987b9370590d6830f230c0fff1b89033ac29311c62e2398a66",
		"tool/check":          "2e0fe9e1632bc21c37dc795470fe478ce52d3d54ce9c649e6a4ee3026cda0d12",
		"agent/checker":       "d9b002181507e3c9924a25a2a5be6092ae0362a5bbd910ac9dc616ae2c37a747",
		"profile/helper":      "b57f20c39e76d38b67ac21ecca6fd6f48cf91d9becda79467aa15107d47c48d5",
		"schedule/nightly":    "ff0a26deef6639c9ab79db9dc25a5bb47a3ed7a8b6e6c49e9ac4c7c5d1b0406d",
	} {
		if got[id] != want {
			t.Errorf("%s has the digest %q, want %s", id, got[id], want)
		}
	}
}
