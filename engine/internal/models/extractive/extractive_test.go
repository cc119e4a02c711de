package extractive

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agt/agt/engine/model"
)

const runbook = `# Releases

Releases go out on weekdays.

## Rolling back

To undo a bad release, run:

~~~sh
# the previous tag

ship undo
~~~

## Holidays

Nothing ships in the last week of the year.`

var documents = map[string]string{
	"ops/runbook.md": runbook,
	"team.md":        "The team meets on Mondays.\n\nA release needs one review.",
	"ports.md":       "The ports:\n\n| Service | Port |\n|---|---|\n| openrouter | 1 |\n| router | 2 |\n| mail | 3 |",
	"zh.txt":         "今天天气很好\n\n请重启redis服务",
	"long.go":        strings.Repeat("x++\n", 40) + "parseHttpHeader(r)\n" + strings.Repeat("y++\n", 40),
}

var (
	search = model.Tool{Name: "project.search", Implementation: searchImplementation, InputSchema: []byte(`{"properties":{"query":{}}}`)}
	get    = model.Tool{Name: "project.get", Implementation: getImplementation, InputSchema: []byte(`{"properties":{"id":{},"start_line":{},"end_line":{}}}`)}
)

// found is a search's output, with a snippet of one line for each document.
func found(paths ...string) model.Result {
	var text string
	for _, path := range paths {
		text += fmt.Sprintf("%s:1-1 (in 1-%d)\nfrom %[1]s\n\n", path, strings.Count(documents[path], "\n")+1)
	}
	if text == "" {
		text = "No passage matches. Try fewer or other words.\n"
	}
	return model.Result{Text: text}
}

// foundByRelease is the same as the first release journalled it.
func foundByRelease(paths ...string) model.Result {
	hits := []hit{}
	for _, path := range paths {
		hits = append(hits, hit{ID: path, Path: path, StartLine: 1, EndLine: strings.Count(documents[path], "\n") + 1, Snippet: "from " + path})
	}
	data, _ := json.Marshal(map[string]any{"results": hits})
	return model.Result{Text: string(data)}
}

func read(id string) model.Result {
	text := id + " (lines 1-9 of 9)\n"
	for i, line := range strings.Split(documents[id], "\n") {
		text += fmt.Sprintf("%d\t%s\n", i+1, line)
	}
	return model.Result{Text: text}
}

// ask plays the loop, and returns the answer after its preface, and the calls.
func ask(t *testing.T, question string, results model.Result, read func(string) model.Result, tools ...model.Tool) (string, []string) {
	t.Helper()
	var streamed string
	var calls []string
	req := model.Request{Tools: tools, OnText: func(text string) { streamed += text },
		Messages: []model.Message{{Role: model.RoleUser, Parts: []model.Part{{Text: question}}}}}
	for range 3 {
		resp, err := extractive{}.Generate(t.Context(), req)
		if err != nil {
			t.Fatal(err)
		}
		if len(resp.Message.Calls()) == 0 {
			answer, ok := strings.CutPrefix(resp.Message.Text(), preface+"\n\n")
			if !ok || streamed != resp.Message.Text() {
				t.Errorf("answered %q, streamed %q", resp.Message.Text(), streamed)
			}
			return answer, calls
		}
		reply := model.Message{Role: model.RoleTool}
		for _, call := range resp.Message.Calls() {
			calls = append(calls, call.Tool+call.Arguments)
			var arguments struct{ ID string }
			if err := json.Unmarshal([]byte(call.Arguments), &arguments); err != nil {
				t.Fatal(err)
			}
			result := results
			if arguments.ID != "" {
				result = read(arguments.ID)
			}
			reply.Parts = append(reply.Parts, model.Part{Result: &result})
		}
		req.Messages = append(req.Messages, resp.Message, reply)
	}
	t.Fatal("no answer in three turns")
	return "", nil
}

func TestQuotesTheBestPassage(t *testing.T) {
	answer, calls := ask(t, "How do I roll back a release?", found("team.md", "ops/runbook.md"), read, get, search)
	want := "ops/runbook.md:7 (Rolling back)\n> To undo a bad release, run:\n>\n> ~~~sh\n> # the previous tag\n>\n> ship undo\n> ~~~"
	if diff := cmp.Diff(want, answer); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{
		`project.search{"query":"How do I roll back a release?"}`,
		`project.get{"end_line":3,"id":"team.md","start_line":1}`,
		`project.get{"end_line":17,"id":"ops/runbook.md","start_line":1}`,
	}, calls); diff != "" {
		t.Error(diff)
	}
}

func TestAnswers(t *testing.T) {
	both := []model.Tool{search, get}
	denied := func(string) model.Result { return model.Result{Text: "denied", IsError: true} }
	cut := func(id string) model.Result { return model.Result{Text: read(id).Text[:56] + "\n[cut]"} }
	two := found("team.md", "zh.txt").Text
	released := foundByRelease("team.md", "zh.txt").Text
	const tricky = "a b:1-2.md:4-6 id=team.md\nzh.txt:1-3\n\nports.md:1-1\n\n"
	for _, test := range []struct {
		name, question string
		results        model.Result
		read           func(string) model.Result
		tools          []model.Tool
		want           string
	}{
		{"no spaces", "重启", found("zh.txt"), read, both, "zh.txt:3\n> 请重启redis服务"},
		{"table row", "Which port does OpenRouter use?", found("ports.md"), read, both, "ports.md:5\n> | openrouter | 1 |\n\n"},
		{"long passage", "header", found("long.go"), read, both, "long.go:38\n> x++\n> x++\n> x++\n> parseHttpHeader(r)\n"},
		{"no word in common", "standup", found("team.md"), read, both, "team.md:1\n> The team meets"},
		{"no get tool", "review", found("team.md"), nil, both[:1], "team.md:1-3\n> from team.md"},
		{"get fails", "review", found("team.md"), denied, both, "team.md:1-3\n> from team.md"},
		{"get is cut", "meetings", found("team.md"), cut, both, "team.md:1\n> The team meets on Mondays."},
		{"search is cut", "review", model.Result{Text: two[:len(two)-20] + "\n[cut]"}, read, both, "team.md:3\n> A release needs one review."},
		{"search is cut to nothing", "review", model.Result{Text: two[:20]}, read, both, "The search failed: its output was cut"},
		{"a passage like a heading", "review", model.Result{Text: tricky}, read, both, "a b:1-2.md:3\n> A release needs one review."},
		{"released search", "review", model.Result{Text: released}, read, both, "team.md:3\n> A release needs one review."},
		{"released search, cut", "review", model.Result{Text: released[:len(released)-20]}, read, both, "team.md:3\n> A release"},
		{"released search, empty", "review", foundByRelease(), read, both, "Nothing matched."},
		{"search fails", "review", model.Result{Text: "no index", IsError: true}, read, both, "The search failed: no index"},
		{"no results", "review", found(), read, both, "Nothing matched."},
		{"no search tool", "review", found(), read, both[1:], "This agent has no search tool."},
		{"no question", " ", found(), read, both, "There is no question"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got, _ := ask(t, test.question, test.results, test.read, test.tools...); !strings.HasPrefix(got, test.want) {
				t.Errorf("got\n%s\nwant it to start with\n%s", got, test.want)
			}
		})
	}
}

func TestLeavesOutFixedArgumentsAndPairsTools(t *testing.T) {
	fixed := search
	fixed.InputSchema = []byte(`{"type":"object"}`)
	byID, other := get, get
	byID.InputSchema, other.Name = []byte(`{"properties":{"id":{}}}`), "wiki.get"
	_, calls := ask(t, "review", found("team.md"), read, fixed, other, byID)
	if diff := cmp.Diff([]string{`project.search{}`, `project.get{"id":"team.md"}`}, calls); diff != "" {
		t.Error(diff)
	}
}

func TestASymbolIsNoPartOfAPathOrAnID(t *testing.T) {
	hits, _ := readHits("a.go:4-4 (in 1-9) symbol=Parser.parse id=abc\nnext()\n\n", "search")
	if len(hits) != 1 || hits[0].Path != "a.go" || hits[0].ID != "abc" || hits[0].EndLine != 9 {
		t.Errorf("read %+v", hits)
	}
}
