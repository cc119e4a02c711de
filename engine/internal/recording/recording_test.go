package recording

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

func sample() *Recording {
	diff := Call{Tool: "git.diff", Arguments: json.RawMessage(`{}`), Status: Completed, Result: "-a\r\n+<b>\n"}
	return &Recording{
		Agent:  "reviewer",
		Model:  "openai/small",
		System: "Review.\n\nBe brief.",
		Tools:  []Tool{{Name: "git.diff", Implementation: "builtin.git_diff", InputSchema: json.RawMessage(`{}`), Description: "Diff"}},
		Input:  "Review this",
		Turns: []Turn{
			{Usage: model.Usage{InputTokens: 10, CostUSD: new(0.1)}, Calls: []Call{diff}},
			{Usage: model.Usage{InputTokens: 20, CostUSD: new(0.2)}, Text: `{"verdict":"reject","found":[{"line":3,"why":"injection"}]}`},
		},
		Status: Completed,
	}
}

func testWith(t *testing.T, expect, recording string) *resources.Test {
	t.Helper()
	text := "[test]\nname = 't'\nagent = 'reviewer'\ninput = 'Review this'\n[expect]\n" + expect
	test, problems := resources.ParseTest(resources.Source{File: "t.toml", Data: []byte(text)})
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	test.Recording = []byte(recording)
	return test
}

func sampleText(t *testing.T) string {
	t.Helper()
	data, err := sample().Marshal()
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestARecordingReadsBackAsItWasWritten(t *testing.T) {
	text := sampleText(t)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), wide} {
		got, problems := Of(testWith(t, "", saved))
		if diff := cmp.Diff(sample(), got); diff != "" {
			t.Error(problems, diff)
		}
	}
}

func TestABadRecordingIsAnErrorAtItsLine(t *testing.T) {
	text := sampleText(t)
	for _, c := range []struct{ old, new, want string }{
		{`{"input":{}}`, "<<<<<<< HEAD", ":8:1: error: the recording has a merge conflict"},
		{`{"format":1,`, `{"novel":true,"format":2,`, ":1:1: error: the recording has format 2, which is newer"},
		{`{"input":{}}`, `{"input":{}`, ":8:1: error: the recording is damaged: this line is not a JSON object"},
		{`{"input":{}}`, `{"input":{}} x`, ":8:1: error: the recording is damaged: this line is not a JSON object"},
		{`{"input":{}}`, `{"inptu":{}}`, ":8:1: error: the recording is damaged: this line has an unknown key"},
		{`{"input":{}}`, `{"system":{}}`, `:8:1: error: the recording is damaged: a "system" line cannot stand here`},
		{`{"input":{}}`, `null`, ":8:1: error: the recording is damaged: this line is of no known kind"},
		{`{"input":{}}`, "{\"input\":{}}\n{\"text\":\"caf\xe9\"}", ":1:1: error: line 9: the file is not UTF-8 text"},
		{text, text + text, `:18:1: error: the recording is damaged: a "format" line cannot stand here`},
	} {
		got, problems := Of(testWith(t, "", strings.Replace(text, c.old, c.new, 1)))
		if got != nil || !strings.Contains(problems.Error(), "t.recording.jsonl"+c.want) {
			t.Errorf("with %.30s: %v", c.new, problems)
		}
	}
	for length := range len(text) - 1 {
		if got, _ := Of(testWith(t, "", text[:length])); got != nil {
			t.Errorf("its first %d bytes read as a whole recording", length)
		}
	}
}

func TestJudge(t *testing.T) {
	answer := sample().Answer()
	for expect, want := range map[string]string{
		"contains = ['injection']\nmatches = ['rej.ct']\nnot_contains = ['approve']":       "",
		"calls = ['git.*']\nno_calls = ['workspace.*']\nmax_turns = 2\nmax_cost_usd = 0.3": "",
		"result = {verdict = 'reject', found = [{line = 3.0}]}":                            "",

		"status = 'failed'":            "status: failed | completed",
		"contains = ['Injection']":     `contains: an answer with "Injection" | ` + answer,
		"not_contains = ['injection']": `not_contains: an answer without "injection" | ` + answer,
		"matches = ['^reject']":        "matches: an answer that matches ^reject | " + answer,
		"calls = ['search']":           "calls: a call of search | calls of git.diff",
		"no_calls = ['git.*']":         "no_calls: no call of git.* | calls of git.diff",
		"max_turns = 1":                "max_turns: at most 1 | 2",
		"max_cost_usd = 0":             "max_cost_usd: at most $0 | $0.3",
		"result.verdict = 'approve'":   `result.verdict: "approve" | "reject"`,
		"result.score = 1":             "result.score: 1 | no such key",
		"result.found = [{line = 4}]":  "result.found.0.line: 4 | 3",
		"result.found = []":            `result.found: [] | [{"line":3,"why":"injection"}]`,
	} {
		got := ""
		for _, failure := range Judge(testWith(t, expect, ""), sample()) {
			got += fmt.Sprintf("%s: %s | %s", failure.Key, failure.Expected, failure.Got)
			if failure.Line != 6 {
				t.Errorf("%s: the failure is at line %d", expect, failure.Line)
			}
		}
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", expect, got, want)
		}
	}
}
