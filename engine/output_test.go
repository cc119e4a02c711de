package engine_test

import (
	"strings"
	"testing"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/resources"
)

const (
	withOutputSchema = "[agent.output]\nschema = \"verdict.json\"\n"
	verdictSchema    = `{"type":"object","properties":{"verdict":{"enum":["approve","reject"]}},"required":["verdict"]}`
)

func TestAWrongAnswerGoesBackTwice(t *testing.T) {
	const right = `{"verdict":"reject"}`
	m := enginetest.Script(
		enginetest.Say("Looks fine."), enginetest.Say(`{"verdict":"maybe"}`), enginetest.Say("```json\n"+right+"\n```"),
		enginetest.Say(""), enginetest.Say("{}"), enginetest.Say(right+" I hope that helps."),
	)
	f := newFixture(t, m, withOutputSchema)
	f.write("verdict.json", verdictSchema)

	run := f.start(engine.RunOptions{})
	wantStop(t, run, "completed", "")
	if string(run.Result) != right || run.Output != right {
		t.Errorf("the result is %s, and the output %s", run.Result, run.Output)
	}
	last := m.Requests()[2]
	if string(last.OutputSchema) != verdictSchema || !strings.Contains(last.System, verdictSchema) {
		t.Errorf("the model was not given the schema: %+v", last)
	}
	if note := last.Messages[len(last.Messages)-1].Text(); !strings.Contains(note, "approve") {
		t.Errorf("the correction does not say what is allowed: %s", note)
	}

	// A follow-up has its own corrections, and no result of its parent's.
	next := f.follow(run.ID, "And this?", engine.RunOptions{})
	wantStop(t, next, "failed", "invalid_output")
	if next.Turns != 3 || next.Result != nil {
		t.Errorf("it took %d turns, and has the result %s", next.Turns, next.Result)
	}
}

func TestAnUnusableOutputSchemaStartsNoRun(t *testing.T) {
	for name, files := range map[string]map[string]string{
		"missing":      {},
		"empty":        {"verdict.json": ""},
		"not a schema": {"verdict.json": `{"type":"verdict"}`},
		"ignored":      {"verdict.json": verdictSchema, ".gitignore": "verdict.json\n"},
	} {
		f := newFixture(t, enginetest.Script(), withOutputSchema)
		for file, text := range files {
			f.write(file, text)
		}
		_, err := f.Runs().Start(t.Context(), "tester", "go", engine.RunOptions{})
		if resources.CodeOf(err) != resources.CodeInvalid || !strings.Contains(err.Error(), "verdict.json") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestARunIsNotResumedUnderAnotherOutputSchema(t *testing.T) {
	m := enginetest.Script(enginetest.Call("go.edit", "{}"))
	f := newFixture(t, m, withOutputSchema, goTool("go.edit", resources.WorkspaceWrite, nil))
	f.write("verdict.json", verdictSchema)
	run := f.start(engine.RunOptions{CallOptions: engine.CallOptions{OnApproval: "park"}})

	f.write("verdict.json", "{}")
	_, err := f.Runs().Resume(t.Context(), run.ID, engine.RunOptions{})
	if resources.CodeOf(err) != resources.CodeChanged || !strings.Contains(err.Error(), "output schema verdict.json") {
		t.Errorf("resuming gave %v", err)
	}
}
