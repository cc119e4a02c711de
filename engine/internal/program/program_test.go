package program

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"testing"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

func TestEachWayOfNamingAFile(t *testing.T) {
	root := filepath.Join(t.TempDir(), "my project")
	for want, args := range map[string][]string{
		"tools/a b.js":          {"a b.js"},
		"rules.json":            {"--rules=${project}/rules.json"},
		"run.sh":                {"-c", "set -e; sh '${project}/run.sh' >/dev/null"},
		"tools/main.js":         {"${ENTRY:-main.js}"},
		"tools/a/b/__main__.py": {"-m", "a.b"},
	} {
		server := &resources.Server{Transport: resources.TransportStdio, Command: "x", Args: args, Cwd: "${project}/tools"}
		if got := OfServer(server, root); !slices.Contains(got, filepath.Join(root, want)) {
			t.Errorf("%q: no %s in %q", args, want, got)
		}
	}
	binding := &resources.Binding{Implementation: "builtin.process_exec", Fixed: map[string]json.RawMessage{"argv": []byte(`["sh","t.sh"]`), "cwd": []byte(`"ci"`)}}
	exec := layering.Tool{Binding: binding, Traits: resources.Traits{RunsProgram: true}}
	if got := OfTool(exec, root); !slices.Contains(got, filepath.Join(root, "ci", "t.sh")) {
		t.Errorf("a binding names %q", got)
	}
}
