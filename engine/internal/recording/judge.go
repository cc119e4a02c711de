package recording

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agt/agt/engine/internal/plainjson"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/resources"
)

// Failure is an expectation that did not hold.
type Failure struct {
	// Position is that of the expectation in the test's file.
	resources.Position
	// Key is the expectation's, such as "contains" or "result.verdict".
	Key      string `json:"key"`
	Expected string `json:"expected"`
	Got      string `json:"got"`
}

// Judge returns the expectations of a test that a recording does not meet.
func Judge(test *resources.Test, r *Recording) []Failure {
	j := judge{test: test}
	j.status(r)
	// A run that should have completed, and did not, would also fail all that is expected of its answer.
	if len(j.failures) == 0 || r.Status == Completed {
		j.answer(r.Answer())
		j.result(r)
	}
	j.calls(r.Calls())
	j.budgets(r)
	return j.failures
}

type judge struct {
	test     *resources.Test
	failures []Failure
}

// fail records a failure of the expectation at a path below [expect].
func (j *judge) fail(expected, got string, path ...string) {
	at := j.test.Origin.At(append([]string{"expect"}, path...)...)
	j.failures = append(j.failures, Failure{Position: at, Key: strings.Join(path, "."), Expected: expected, Got: got})
}

func (j *judge) status(r *Recording) {
	expected := cmp.Or(j.test.Expect.Status, Completed)
	if r.Status == expected {
		return
	}
	got := r.Status
	if r.Reason != "" {
		got += " (" + r.Reason + ")"
	}
	j.fail(expected, got, "status")
}

func (j *judge) answer(answer string) {
	expect := j.test.Expect
	got := cmp.Or(answer, "no answer")
	for _, text := range expect.Contains {
		if !strings.Contains(answer, text) {
			j.fail(fmt.Sprintf("an answer with %q", text), got, "contains")
		}
	}
	for _, text := range expect.NotContains {
		if strings.Contains(answer, text) {
			j.fail(fmt.Sprintf("an answer without %q", text), got, "not_contains")
		}
	}
	for _, pattern := range expect.Matches {
		if matched, _ := regexp.MatchString(pattern, answer); !matched {
			j.fail("an answer that matches "+pattern, got, "matches")
		}
	}
}

func (j *judge) calls(calls []Call) {
	var names []string
	for _, call := range calls {
		if !slices.Contains(names, call.Tool) {
			names = append(names, call.Tool)
		}
	}
	matching := func(glob string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !policy.Matches(glob, name) })
	}
	for _, glob := range j.test.Expect.Calls {
		if len(matching(glob)) == 0 {
			j.fail("a call of "+glob, callsOf(names), "calls")
		}
	}
	for _, glob := range j.test.Expect.NoCalls {
		if found := matching(glob); len(found) > 0 {
			j.fail("no call of "+glob, callsOf(found), "no_calls")
		}
	}
}

func callsOf(names []string) string {
	if len(names) == 0 {
		return "no calls"
	}
	return "calls of " + strings.Join(names, ", ")
}

func (j *judge) budgets(r *Recording) {
	expect := j.test.Expect
	if expect.MaxTurns > 0 && len(r.Turns) > expect.MaxTurns {
		j.fail("at most "+strconv.Itoa(expect.MaxTurns), strconv.Itoa(len(r.Turns)), "max_turns")
	}
	if expect.MaxCostUSD == nil {
		return
	}
	dollars := func(amount float64) string { return "$" + strconv.FormatFloat(amount, 'f', -1, 64) }
	expected := "at most " + dollars(*expect.MaxCostUSD)
	switch cost := r.Usage().CostUSD; {
	case cost == nil:
		j.fail(expected, "an unknown cost: the model had no price", "max_cost_usd")
	case *cost > *expect.MaxCostUSD:
		j.fail(expected, dollars(*cost), "max_cost_usd")
	}
}

func (j *judge) result(r *Recording) {
	var expected map[string]any
	if json.Unmarshal(j.test.Expect.Result, &expected) != nil || len(expected) == 0 {
		return
	}
	var got any
	if json.Unmarshal(r.Structured(), &got) != nil {
		j.fail("a JSON result with "+asJSON(expected), cmp.Or(r.Answer(), "no answer"), "result")
		return
	}
	j.subset(expected, got, []string{"result"})
}

// subset lets an object have more keys than are expected. A list must have as many items.
func (j *judge) subset(expected, got any, path []string) {
	expectedObject, expectsObject := expected.(map[string]any)
	gotObject, gotAnObject := got.(map[string]any)
	expectedList, expectsList := expected.([]any)
	gotList, gotAList := got.([]any)
	switch {
	case expectsObject && gotAnObject:
		for _, key := range slices.Sorted(maps.Keys(expectedObject)) {
			if value, ok := gotObject[key]; ok {
				j.subset(expectedObject[key], value, append(path, key))
			} else {
				j.fail(asJSON(expectedObject[key]), "no such key", append(path, key)...)
			}
		}
	case expectsList && gotAList && len(expectedList) == len(gotList):
		for i := range expectedList {
			j.subset(expectedList[i], gotList[i], append(path, strconv.Itoa(i)))
		}
	case !reflect.DeepEqual(expected, got):
		j.fail(asJSON(expected), asJSON(got), path...)
	}
}

func asJSON(value any) string {
	data, _ := plainjson.Marshal(value) // It was decoded from JSON.
	return string(data)
}
