package cli

import (
	"testing"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
)

func TestAnAttachmentIsFoundInTheFolderOfDashC(t *testing.T) {
	project := newSandbox(t, enginetest.Script(enginetest.Say("Read.")), map[string]string{
		"notes.txt":          "of the working directory",
		"docs/notes.txt":     "of docs",
		".ctx/agents/a.toml": "[agent]\nname = 'a'\n[prompt]\nsystem = 'Read.'\n",
	})
	var run struct{ ID string }
	project.json(&run, "-C", "docs", "agent", "run", "a", "Go.", "--attach", "notes.txt", "--trust")

	var inspected struct{ Events []engine.Event }
	project.json(&inspected, "agent", "inspect", run.ID)
	attached := inspected.Events[0].Attachments
	if len(attached) != 1 || attached[0].Name != "notes.txt" || string(attached[0].Data) != "of docs" {
		t.Errorf("attached %+v, want docs/notes.txt under the name notes.txt", attached)
	}
}
