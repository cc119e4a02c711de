package engine_test

import (
	"strings"
	"testing"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/index"
)

func TestASourceThatIsDownDoesNotStopASearch(t *testing.T) {
	const down = "[connectors.script.wiki]\npath = 'wiki.lua'\n"
	f := fixture{t: t, dir: t.TempDir()}
	f.write(configFile, down)
	f.write("wiki.lua", "connector = {}\nfunction connector.scan() error('it is down') end\n")
	f.write("docs/a.md", "apple")
	var warnings []string
	var err error
	f.Engine, err = engine.Open(f.dir, engine.Options{
		Trust:   true,
		Environ: []string{"CTX_CONFIG_DIR=" + t.TempDir()},
		Warn:    func(message string) { warnings = append(warnings, message) },
	})
	must(t, err)
	defer f.Close()
	wantFailure := func(when string, sources ...string) {
		t.Helper()
		err := f.Knowledge().SyncNew(t.Context(), index.SyncOptions{Sources: sources})
		if err == nil || !strings.Contains(err.Error(), "it is down") {
			t.Errorf("%s: got %v", when, err)
		}
	}
	wantFailure("with no other source")

	f.write(configFile, down+"[connectors.filesystem.docs]\nroot = 'docs'\n")
	f.Reload()
	// The second time, the other source has its index already.
	for range 2 {
		warnings = nil
		must(t, f.Knowledge().SyncNew(t.Context(), index.SyncOptions{}))
		f.wantHits("apple", "a.md")
		if len(warnings) != 1 || !strings.Contains(warnings[0], "script:wiki") || !strings.Contains(warnings[0], "it is down") {
			t.Errorf("it warned %q", warnings)
		}
	}
	wantFailure("when it is asked for", "wiki")
}
