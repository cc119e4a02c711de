package resources

import (
	"encoding/json"
	"path"
	"regexp"
	"strings"

	"github.com/agt/agt/resources/internal/tree"
)

const recordingSuffix = ".recording.jsonl"

// Test is tests/<name>.toml. It has either Agent and Input, or Tool and Arguments.
type Test struct {
	Origin      Origin `json:"-"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Override    bool   `json:"override,omitempty"`
	Agent       string `json:"agent,omitempty"`
	Input       string `json:"input,omitempty"`
	Tool        string `json:"tool,omitempty"`
	// Arguments is a JSON object, or nil.
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Expect    Expect          `json:"expect"`
	// Recording is the text of the file that [RecordingFile] names, or nil if there is none.
	// Loading does not parse it, so that a test with a damaged recording can still be renewed.
	Recording []byte `json:"-"`
}

// Expect is what must hold for a test to pass.
type Expect struct {
	// Status is "completed" or "failed". Empty means "completed".
	Status string `json:"status,omitempty"`
	// Contains, NotContains and Matches are about the answer. Matches holds regular expressions.
	Contains    []string `json:"contains,omitempty"`
	NotContains []string `json:"not_contains,omitempty"`
	Matches     []string `json:"matches,omitempty"`
	// Calls and NoCalls hold globs of tool names.
	Calls      []string `json:"calls,omitempty"`
	NoCalls    []string `json:"no_calls,omitempty"`
	MaxTurns   int      `json:"max_turns,omitempty"`
	MaxCostUSD *float64 `json:"max_cost_usd,omitempty"`
	// Result is a JSON object that the structured result must include, or nil.
	Result json.RawMessage `json:"result,omitempty"`
}

// RecordingFile returns the name of the recording that belongs to a test's file.
func RecordingFile(testFile string) string {
	return strings.TrimSuffix(testFile, path.Ext(testFile)) + recordingSuffix
}

// ParseTest reads tests/<name>.toml.
func ParseTest(src Source) (*Test, Diagnostics) {
	p := parseTOML(src)
	p.findCredentials(p.root, keepOutOfFiles)
	p.checkFile(testRule())
	table := p.root.Get("test")
	expect := p.root.Get("expect")
	if p.errors == 0 {
		p.checkTestSubject(table, expect)
		p.checkExpectsSomething(table, expect)
	}
	p.checkPatterns(expect.Get("matches"))
	t := &Test{Name: src.stem()}
	p.decode(table, t)
	p.decode(expect, &t.Expect)
	var diags Diagnostics
	t.Origin, diags = p.finish(ID{KindTest, t.Name}, p.root, t)
	return t, diags
}

// checkTestSubject checks that a test names either an agent or a tool, and has only the keys that go with it.
func (p *parser) checkTestSubject(table, expect *tree.Node) {
	agent := table.Get("agent")
	tool := table.Get("tool")
	switch {
	case agent != nil && tool != nil:
		p.errorf(tool.KeyStart, "remove one", "a test has either an agent or a tool")
	case agent == nil && tool == nil:
		p.errorf(table.Start, "give it an agent and an input, or a tool and [test.arguments]", "the test names no agent and no tool")
	case agent != nil:
		if table.Get("input") == nil {
			p.errorf(table.Start, "input: what the agent is asked", `missing key "input" in [test]`)
		}
		if n := table.Get("arguments"); n != nil {
			p.errorf(n.KeyStart, "an agent takes an input", "only the test of a tool has arguments")
		}
	default:
		misplaced := []*tree.Node{
			table.Get("input"), expect.Get("calls"), expect.Get("no_calls"), expect.Get("max_turns"), expect.Get("max_cost_usd"),
		}
		for _, n := range misplaced {
			if n != nil {
				p.errorf(n.KeyStart, "remove it", "only the test of an agent has %s", n.Key)
			}
		}
	}
}

func (p *parser) checkExpectsSomething(table, expect *tree.Node) {
	for _, n := range expect.Valid() {
		isEmpty := (n.Kind == tree.Array || n.Kind == tree.Object) && len(n.Children) == 0
		if !isEmpty {
			return
		}
	}
	p.warnf(table.Start, `add [expect], with a key such as contains = ["…"]`, "the test expects nothing, so any answer passes")
}

func (p *parser) checkPatterns(patterns *tree.Node) {
	for _, n := range patterns.Valid() {
		if _, err := regexp.Compile(n.Text); err != nil {
			p.reject(n, "use the syntax of Go and RE2; contains takes plain text", "matches: %v", err)
		}
	}
}
