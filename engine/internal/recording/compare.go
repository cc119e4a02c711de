package recording

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Comparison is how the recordings and verdicts of two versions of a project differ.
type Comparison struct {
	// Summary says it in a sentence.
	Summary string `json:"summary"`
	// Tests has those that broke first, then the fixed, changed, removed, added and same ones.
	Tests []TestChange `json:"tests"`
	// Tokens counts only the tests that have a recording on both sides.
	Tokens struct {
		Before int `json:"before"`
		After  int `json:"after"`
	} `json:"tokens"`
	// Stale names the tests whose recordings no longer show what the agent would do.
	Stale []string `json:"stale,omitempty"`
}

// TestChange is how one test differs.
type TestChange struct {
	Name   string `json:"name"`
	Change Change `json:"change"`
	// Before and After are verdicts: "passed", "failed", "unrecorded", "invalid", or "skipped" for a tool's test.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Problems say why the test does not pass now.
	Problems []string `json:"problems,omitempty"`
	// Differences has the parts that changed.
	Differences []Difference `json:"differences,omitempty"`
}

// Difference is a part of a test that changed: its "answer", "calls", "input" or "expectations".
type Difference struct {
	Part string `json:"part"`
	// Diff has lines that begin with -, + or a space, and "@@" between distant ones.
	Diff string `json:"diff"`
}

// Change says what became of a test.
type Change string

// The changes. A test broke if it passed and no longer does, and is fixed if it failed and now passes.
const (
	Broke   Change = "broke"
	Fixed   Change = "fixed"
	Changed Change = "changed"
	Removed Change = "removed"
	Added   Change = "added"
	Same    Change = "same"
)

const (
	verdictPassed = "passed"
	verdictFailed = "failed"
)

// version is a test on one side of a comparison. It is zero if that side has no such test.
type version struct {
	verdict  string
	problems []string
	// recording is nil unless the verdict is passed or failed.
	recording *Recording

	answer, calls, input, expectations string
}

// Compare judges each side's recordings by that side's own expectations.
func Compare(before, after *layering.Snapshot) *Comparison {
	was := versions(before)
	now := versions(after)
	all := maps.Clone(was)
	maps.Copy(all, now)
	c := &Comparison{Tests: []TestChange{}}
	for name := range all {
		c.Tests = append(c.Tests, compareTest(name, was[name], now[name]))
		if was[name].recording != nil && now[name].recording != nil {
			c.Tokens.Before += was[name].tokens()
			c.Tokens.After += now[name].tokens()
		}
	}
	order := []Change{Broke, Fixed, Changed, Removed, Added, Same}
	slices.SortFunc(c.Tests, func(a, b TestChange) int {
		return cmp.Or(slices.Index(order, a.Change)-slices.Index(order, b.Change), strings.Compare(a.Name, b.Name))
	})
	c.Summary = c.summary()
	return c
}

func versions(snapshot *layering.Snapshot) map[string]version {
	found := map[string]version{}
	for _, entry := range snapshot.Entries {
		if entry.Kind != resources.KindTest {
			continue
		}
		if test := snapshot.Tests[entry.Name]; test != nil {
			found[entry.Name] = versionOf(test)
		} else {
			found[entry.Name] = invalid(snapshot.Problems(entry.ID))
		}
	}
	return found
}

func invalid(diagnostics resources.Diagnostics) version {
	v := version{verdict: "invalid"}
	for _, d := range diagnostics {
		v.problems = append(v.problems, fmt.Sprintf("%s: %s", d.Position, d.Message))
	}
	return v
}

func versionOf(test *resources.Test) version {
	v := version{input: test.Input, expectations: indented(asJSON(test.Expect))}
	if test.Tool != "" {
		v.verdict = "skipped"
		v.input = test.Tool + " " + string(test.Arguments)
		return v
	}
	r, damage := Of(test)
	if damage != nil {
		return invalid(damage)
	}
	if r == nil {
		v.verdict = "unrecorded"
		return v
	}
	v.recording = r
	v.verdict = verdictPassed
	for _, failure := range Judge(test, r) {
		v.verdict = verdictFailed
		v.problems = append(v.problems, resources.Mask(failure.Key+": expected "+failure.Expected+", got "+failure.Got))
	}
	v.answer = indented(r.Answer())
	if r.Result != nil {
		v.answer = indented(string(r.Result))
	}
	if r.Status != Completed {
		v.answer = "(no answer: " + r.Reason + ")"
	}
	v.calls = listCalls(r.Calls())
	return v
}

func (v version) tokens() int {
	used := v.recording.Usage()
	return used.InputTokens + used.OutputTokens
}

func listCalls(calls []Call) string {
	var list strings.Builder
	for _, call := range calls {
		list.WriteString(call.Tool + " " + string(call.Arguments))
		if call.Status != Completed {
			list.WriteString(" (" + call.Status + ")")
		}
		list.WriteString("\n")
	}
	return list.String()
}

// indented gives each value of a JSON text a line, and leaves other text as it is.
func indented(text string) string {
	var out bytes.Buffer
	if json.Indent(&out, []byte(text), "", "  ") != nil {
		return text
	}
	return out.String()
}

func compareTest(name string, was, now version) TestChange {
	t := TestChange{Name: name, Before: was.verdict, After: now.verdict, Problems: now.problems}
	t.compare("answer", was.answer, now.answer)
	t.compare("calls", was.calls, now.calls)
	// A test that is missing or invalid on one side has no input or expectations to compare.
	if was.expectations != "" && now.expectations != "" {
		t.compare("input", was.input, now.input)
		t.compare("expectations", was.expectations, now.expectations)
	}
	switch {
	case was.verdict == "":
		t.Change = Added
	case now.verdict == "":
		t.Change = Removed
	case was.verdict == verdictPassed && now.verdict != verdictPassed:
		t.Change = Broke
	case was.verdict == verdictFailed && now.verdict == verdictPassed:
		t.Change = Fixed
	case was.verdict != now.verdict || len(t.Differences) > 0:
		t.Change = Changed
	default:
		t.Change = Same
	}
	return t
}

func (t *TestChange) compare(part, was, now string) {
	unified := udiff.Unified("was", "now", withLineEnd(was), withLineEnd(now))
	if unified == "" {
		return
	}
	// The first three lines name the sides and the first hunk.
	diff := strings.SplitN(unified, "\n", 4)[3]
	t.Differences = append(t.Differences, Difference{Part: part, Diff: resources.Mask(diff)})
}

func withLineEnd(text string) string {
	if text == "" {
		return ""
	}
	return strings.TrimSuffix(text, "\n") + "\n"
}

func (c *Comparison) summary() string {
	if len(c.Tests) == 0 {
		return "There are no tests"
	}
	count := map[Change]int{}
	for _, t := range c.Tests {
		count[t.Change]++
	}
	clauses := []string{verdictClause(count[Broke]+count[Fixed], len(c.Tests)-count[Added]-count[Removed])}
	if count[Changed] > 0 {
		clauses = append(clauses, fmt.Sprintf("%d changed in other ways", count[Changed]))
	}
	for _, change := range []Change{Added, Removed} {
		if count[change] > 0 {
			clauses = append(clauses, fmt.Sprintf("%d %s", count[change], change))
		}
	}
	if clause := tokenClause(c.Tokens.Before, c.Tokens.After); clause != "" {
		clauses = append(clauses, clause)
	}
	return strings.Join(clauses, "; ")
}

func verdictClause(flipped, total int) string {
	switch {
	case flipped == 0:
		return "No test changed its verdict"
	case total == 1:
		return "1 of 1 test changed its verdict"
	case flipped == 1:
		return fmt.Sprintf("1 of %d tests changed its verdict", total)
	}
	return fmt.Sprintf("%d of %d tests changed their verdict", flipped, total)
}

// tokenClause is empty for a change that rounds to nothing.
func tokenClause(before, after int) string {
	if before == 0 {
		return ""
	}
	switch percent := math.Round(100 * float64(after-before) / float64(before)); {
	case percent > 0:
		return fmt.Sprintf("%.0f%% more tokens", percent)
	case percent < 0:
		return fmt.Sprintf("%.0f%% fewer tokens", -percent)
	}
	return ""
}
