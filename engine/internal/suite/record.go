package suite

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/manage"
	"github.com/agt/agt/engine/internal/recording"
	"github.com/agt/agt/engine/internal/run"
	"github.com/agt/agt/resources"
)

// Record makes a new test from the run that id, or a prefix of it, names.
// It then replays the test, and says in a note if that does not pass.
func (h *Host) Record(ctx context.Context, id, name string) (*manage.Result, error) {
	snapshot := h.Runs.Files.Snapshot()
	if entry, ok := snapshot.Entry(resources.ID{Kind: resources.KindTest, Name: name}); ok {
		return nil, resources.CodeExists.Errorf("test %s already exists, at %s", name, entry.File).
			WithHint("choose another name, or renew it with `" + recording.RenewCommand(name) + "`")
	}
	t, err := h.Runs.Transcript(ctx, id)
	if err != nil {
		return nil, err
	}
	if err := checkRecordable(t); err != nil {
		return nil, err
	}
	now, err := h.Runs.RehearseOffline(snapshot, t.Record.Agent, t.Offer)
	if err != nil {
		return nil, err
	}
	rec := h.scrubber(snapshot.Project).scrub(recordingOf(t))
	data, err := rec.Marshal()
	if err != nil {
		return nil, err
	}
	edits := []resources.Edit{resources.Set(rec.Agent, "test", "agent"), resources.Set(rec.Input, "test", "input")}
	edits = append(edits, expectations(rec, now.Tools())...)
	target := manage.Target{Kind: resources.KindTest, Name: name}
	written, err := h.Editor.Edit(ctx, manage.Record{Target: target, Edits: edits, Recording: data}, false)
	if err != nil {
		return nil, err
	}
	report, err := h.Replay(ctx, []string{name})
	if err != nil {
		return nil, err
	}
	if result := report.Tests[0]; !report.OK {
		written.Notes = append(written.Notes, strings.TrimSuffix("the test does not pass yet: "+result.Reason+"; "+result.Hint, "; "))
	}
	return written, nil
}

func checkRecordable(t *run.Transcript) error {
	r := t.Record
	refuse := func(why, hint string) error {
		return resources.CodeInvalid.Errorf("run %s cannot be a test: %s", r.ID, why).WithHint(hint)
	}
	switch {
	case !r.Status.Final():
		return refuse("it is "+string(r.Status), "record it once it has ended")
	case !isRepeatable(r):
		return refuse("it was ended from outside ("+r.Reason+")", "run the agent again, and record that run")
	case r.Continues():
		return refuse("it continues run "+r.Parent+", and a test has one input", "record the first run of the conversation")
	case r.Status == journal.Completed && len(r.CallsWith(journal.CallPending)) > 0:
		return refuse("it ended with a question, and the answer began another run",
			"run the agent on a terminal, answer its question there, and record that run")
	case len(r.Attached) > 0:
		return refuse("it has attachments, and a test has only its input", "run the agent again with the text in its input")
	case slices.ContainsFunc(r.Calls, func(call *journal.Call) bool { return call.Status == journal.CallUncertain }):
		return refuse("nobody knows what one of its calls did", "run the agent again, and record that run")
	}
	return nil
}

// expectations returns what is likely to hold for any good run on the same input.
func expectations(rec *recording.Recording, tools gate.Tools) []resources.Edit {
	edits := []resources.Edit{resources.Set(rec.Status, "expect", "status")}
	expectAll := func(key string, items []string) {
		if len(items) > 0 {
			edits = append(edits, resources.Set(items, "expect", key))
		}
	}
	var tried, used, avoided []string
	for _, call := range rec.Calls() {
		tried = append(tried, call.Tool)
		if call.Status == recording.Completed && !slices.Contains(used, call.Tool) {
			used = append(used, call.Tool)
		}
	}
	for _, t := range tools.Usable() {
		if !t.ReadOnly() && !slices.Contains(tried, t.Name) {
			avoided = append(avoided, t.Name)
		}
	}
	choices, isStructured := choicesIn(rec)
	if !isStructured {
		expectAll("contains", verdictIn(rec.Answer()))
	}
	expectAll("calls", used)
	expectAll("no_calls", avoided)
	edits = append(edits, resources.Set(2*len(rec.Turns)+1, "expect", "max_turns"))
	for _, key := range slices.Sorted(maps.Keys(choices)) {
		edits = append(edits, resources.Set(choices[key], "expect", "result", key))
	}
	return edits
}

// choicesIn returns the members of a structured answer that are true, false or one word. The rest would vary between runs.
func choicesIn(rec *recording.Recording) (choices map[string]any, isStructured bool) {
	if json.Unmarshal(rec.Structured(), &choices) != nil {
		return nil, false
	}
	maps.DeleteFunc(choices, func(_ string, value any) bool {
		_, isBool := value.(bool)
		text, _ := value.(string)
		return !isBool && len(strings.Fields(text)) != 1
	})
	return choices, true
}

// verdictIn returns an answer's first word if that is all of it, or is in capitals as "REJECT" is.
func verdictIn(answer string) []string {
	words := strings.Fields(answer)
	if len(words) == 0 {
		return nil
	}
	first := strings.TrimFunc(words[0], func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	inCapitals := len(first) > 1 && first == strings.ToUpper(first) && first != strings.ToLower(first)
	if first == "" || len(words) > 1 && !inCapitals {
		return nil
	}
	return []string{first}
}
