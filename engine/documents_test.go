package engine_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/agt/agt/index"
)

// withoutRunChild is a variable that has TestMain leave out [engine.RunChild].
const withoutRunChild = "AGT_TEST_WITHOUT_RUN_CHILD"

func TestAHostWithoutRunChildIsToldWhyDocumentsAreSkipped(t *testing.T) {
	if os.Getenv(withoutRunChild) == "" {
		self, err := os.Executable()
		must(t, err)
		host := exec.CommandContext(t.Context(), self, "-test.run=^"+t.Name()+"$")
		host.Env = append(os.Environ(), withoutRunChild+"=1")
		if out, err := host.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return
	}
	b := folderBackend(t)
	b.hold(documents{"a.pdf": "%PDF-1.4\n", "b.docx": wordFile(t, "ginkgo"), "c.html": "<p>hazel</p>"})
	f := openSources(t, b, true)
	report, err := f.Knowledge().Sync(t.Context(), index.SyncOptions{})
	must(t, err)
	if len(report.Skips) != 2 {
		t.Errorf("it skipped %v", report.Skips)
	}
	for _, skip := range report.Skips {
		if !strings.Contains(skip.Reason, "engine.RunChild()") {
			t.Errorf("%s: the reason is %q", skip.Path, skip.Reason)
		}
	}
	f.wantHits("hazel", "c.html")
}
