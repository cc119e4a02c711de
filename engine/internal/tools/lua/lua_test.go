package lua

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agt/agt/engine/profile"
	"github.com/agt/agt/index"
	"github.com/agt/agt/resources"
)

func TestMain(m *testing.M) {
	RunChild()
	os.Exit(m.Run())
}

// shelf is an index of one document, whose search result echoes the query.
type shelf struct{}

func (shelf) Search(_ context.Context, q index.Query) ([]index.Result, error) {
	if q.Text == "nothing" {
		return nil, nil
	}
	return []index.Result{{ID: "d1", Snippet: fmt.Sprintf("%s %s %d %v", q.Text, q.Mode, q.Limit, q.Sources)}}, nil
}

func (shelf) Get(_ context.Context, id string, _ []string) (index.Document, error) {
	if id != "d1" {
		return index.Document{}, &resources.Error{Code: "not_found", Message: "no such document"}
	}
	return index.Document{Title: "Failover", Body: "Promote the replica."}, nil
}

func (shelf) Sources(context.Context) ([]index.SourceStatus, error) {
	return make([]index.SourceStatus, 2), nil
}

// profileOf returns a profile whose resolve has the given body, from line 2.
func profileOf(body string) *resources.Profile {
	source := "agent = {} function agent.resolve(args, config, context)\n" + body + "\nend"
	return &resources.Profile{Name: "p", Script: &resources.Script{File: "p.lua", Source: source, Timeout: 60}}
}

func resolve(t *testing.T, p *resources.Profile) (profile.Prompt, error) {
	return NewRunner(Options{}).Profile(p, false).Resolve(t.Context(), map[string]string{"service": "db"}, shelf{})
}

func wantError(t *testing.T, err error, code, text string) {
	t.Helper()
	failure, ok := errors.AsType[*resources.Error](err)
	if !ok || failure.Code != code || !strings.Contains(failure.Message, text) {
		t.Errorf("got %#v, want %s: %s", err, code, text)
	}
}

func TestProfileReadsTheIndex(t *testing.T) {
	p := profileOf(`
		local hit = context.search(args.service, { mode = "keyword", limit = config.limit, source = "s" })[1]
		local doc = context.get(hit.id)
		assert(context.get("gone") == nil and #context.search("nothing") == 0 and context.config.limit == 3)
		return { system = hit.snippet .. "|" .. doc.title .. "|" .. doc.body, tools = {},
			messages = { { role = "assistant", content = #context.sources() .. " sources" } } }`)
	p.Script.Config = json.RawMessage(`{"limit":3}`)
	got, err := resolve(t, p)
	want := profile.Prompt{
		System:   "db keyword 3 [s]|Failover|Promote the replica.",
		Tools:    []string{},
		Messages: []profile.Message{{Role: "assistant", Content: "2 sources"}},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestLibrary(t *testing.T) {
	for body, want := range map[string]string{
		`return tostring(io or debug or package or require or dofile or loadfile or http or env or os.getenv or os.execute or os.exit)`: "nil",
		`return json.encode(json.decode('{"a":[],"b":{},"c":[1,null,"<é>"],"d":10000000}'))`:                                            `{"a":[],"b":{},"c":[1,null,"<é>"],"d":10000000}`,
		`return json.encode({ json.array(), { [7] = true } })`:                                                                          `[[],{"7":true}]`,
		`local t = {} for i = 1, 1e5 do t[i] = "x" end return tostring(#table.concat(t, ","))`:                                          "199999",
		`return tostring(#("x"):rep(64e6))`:                                                                                             "64000000",
		`return select(2, pcall(function() error("x") end)) .. select("#", pcall(function() return 1, nil, nil end))`:                   "p.lua:2: x4",
		`return select(2, xpcall(function() error({ n = 7 }) end, function(e) return "n" .. e.n end))`:                                  "n7",
		`for i = 1, 2e4 do assert(pcall(tostring, i)) end return select(2, pcall(context.get, "d1")).title`:                             "Failover",
		`return os.date("!%Y", 0)`: "1970",
		`local n = 0 local function add() n = n + 1 end pcall(error, "x") add() pcall(function() pcall(error) error() end) add() return tostring(n)`: "2",
		`local keep pcall(function() local s = "kept" keep = function() return s end error() end) local a, b, c = 1, 2, 3 return keep()`:             "kept",
		`return string.format("%.2f %u %g %x 100%% %-3s|", "1.5", 3, 1 / 3, 255, true)`:                                                              "1.50 3 0.333333 ff 100% true|",
		`return tostring(pcall(string.format, "%s %s", "a") or pcall(string.format, "%d", "x"))`:                                                     "false",
		`return tonumber("1e3") .. tonumber("0x10") .. tonumber("11", 2) .. tostring(math.huge == 1 / 0)`:                                            "1000163true",
		`return string.format("%d %s %5.1f", 3, 4, 0.25 + 1)`:                                                                                        "3 4   1.2",
	} {
		if got, err := resolve(t, profileOf(body)); got.System != want {
			t.Errorf("%s\n got %q, %v\nwant %q", body, got.System, err, want)
		}
	}
}

func TestErrorsNameFileAndLine(t *testing.T) {
	for body, want := range map[string]string{
		"return { system = '', message = {} }":      `p.lua:1: resolve returned the unknown key "message"; did you mean "messages"?`,
		"\nerror('boom')":                           "p.lua:3: boom",
		"\nerror({ code = 7 })":                     `p.lua:3: {"code":7}`,
		"return nil, 'no luck'":                     "p.lua:1: no luck",
		"return args.missing.field":                 "p.lua:2: attempt to index",
		"return {}":                                 "p.lua:1: resolve must return",
		"local t = {system = ''} t.t = t return t":  "p.lua:1: the result: a table contains itself",
		"return { system = '', messages = 'x' }":    "p.lua: messages: unexpected string",
		"context.search('q', { limt = 1 })":         `p.lua:2: context.search: json: unknown field "limt"`,
		"local function f() return 1 + f() end f()": "p.lua:2: lua callstack overflow",
	} {
		_, err := resolve(t, profileOf(body))
		wantError(t, err, "failed", want)
	}
}

func TestRunawayScriptsAreStopped(t *testing.T) {
	for name, c := range map[string]struct {
		body       string
		timeout    float64
		code, text string
	}{
		"loop":        {"while true do pcall(function() while true do end end) end", 0.3, "timeout", "timed out after 300ms"},
		"pattern":     {`("a"):rep(5000):find((".-"):rep(12) .. "b")`, 0.3, "timeout", "timed out after 300ms"},
		"repetition":  {`("x"):rep(1e12)`, 60, "failed", "p.lua:2: out of memory"},
		"doubling":    {`local s = "x" while true do s = s .. s end`, 60, "failed", "out of memory"},
		"growth":      {`local t = {} while true do t[#t + 1] = ("x"):rep(1e6) end`, 60, "failed", "out of memory"},
		"many values": {`local t = {} for i = 1, 1000001 do t[i] = true end return { system = "", tools = t }`, 60, "failed", "1000000 values"},
		"shared":      {`local t = {} for i = 1, 60 do t = { t, t } end return json.encode(t)`, 60, "failed", "1000000 values"},
		"far item":    {`local t = json.array() t[2e9] = 1 return json.encode(t)`, 60, "failed", "1000000 values"},
		"nested":      {`local t = {} for i = 1, 400000 do t = { t } end return json.encode(t)`, 60, "failed", "nested too deeply"},
		"long error":  {`error(("x "):rep(1e6))`, 60, "failed", "…"},
		"huge result": {`return ("x"):rep(17e6)`, 60, "failed", "larger than 16 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			p := profileOf(c.body)
			p.Script.Timeout = c.timeout
			_, err := resolve(t, p)
			wantError(t, err, c.code, c.text)
		})
	}
}

func TestSettingsNeedTrustToReadVariables(t *testing.T) {
	var secrets, lines []string
	runner := NewRunner(Options{
		Environ: []string{"PAGER_TOKEN=hunter22", "REGION=eu-west-1"},
		Secret:  func(value string) { secrets = append(secrets, value) },
		Log:     func(line string) { lines = append(lines, line) },
	})
	p := profileOf(`log.warn("with", config.auth.tokens[1]) error(config.region .. " " .. config.auth.tokens[1])`)
	p.Script.Config = json.RawMessage(`{"region":"${REGION}","auth":{"tokens":["${PAGER_TOKEN}"]}}`)

	_, err := runner.Profile(p, false).Resolve(t.Context(), nil, shelf{})
	wantError(t, err, "untrusted", "needs trust")
	_, err = runner.Profile(p, true).Resolve(t.Context(), nil, shelf{})
	wantError(t, err, "failed", "p.lua:2: eu-west-1 ***")
	if len(secrets) != 1 || secrets[0] != "hunter22" || len(lines) != 1 || lines[0] != "p.lua: warn: with ***" {
		t.Errorf("secrets %q, log %q", secrets, lines)
	}

	p.Script.Config = json.RawMessage(`{"a":"${UNSET}"}`)
	_, err = runner.Profile(p, true).Resolve(t.Context(), nil, shelf{})
	wantError(t, err, "failed", "UNSET")
}

func TestDeclareRunsOnlyTheTopLevel(t *testing.T) {
	p := &resources.Profile{}
	_ = resources.ReadProfileScript(resources.Source{File: "p.lua", Data: []byte(`
		agent = { tools = {}, resolve = function() error("resolved") end }
		for _, name in ipairs({ "search", "get" }) do table.insert(agent.tools, name) end`)}, p)
	full, err := NewRunner(Options{}).Declare(t.Context(), p)
	if err != nil || fmt.Sprint(full.Tools, p.Tools) != "[search get] []" {
		t.Errorf("got %+v, %v", full, err)
	}
}

func TestRunningScriptsAreCapped(t *testing.T) {
	started := make(chan string)
	runner := NewRunner(Options{Log: func(line string) { started <- line; <-t.Context().Done() }})
	runner.slots = make(chan struct{}, 1)
	var group sync.WaitGroup
	t.Cleanup(group.Wait)
	group.Go(func() { _, _ = runner.Profile(profileOf("print()"), false).Resolve(t.Context(), nil, nil) })
	<-started

	second := profileOf("return ''")
	second.Script.Timeout = 0.05
	_, err := runner.Profile(second, false).Resolve(t.Context(), nil, nil)
	wantError(t, err, "timeout", "not started")
}
