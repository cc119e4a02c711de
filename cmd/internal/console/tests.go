package console

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

const testsPerPage = 20

// replay is the result of running all the tests from their recordings.
type replay struct {
	// tests has those that need attention first.
	tests    []shownTest
	Counts   []statusCount
	Warnings resources.Diagnostics
}

type shownTest struct {
	engine.TestResult
	ID      resources.ID
	Summary string
}

type statusCount struct {
	Status engine.TestStatus
	Count  int
}

func (c *Console) replay(r *http.Request) (replay, error) {
	report, err := c.engine.Tests().Replay(r.Context())
	if err != nil {
		return replay{}, err
	}
	snapshot := c.engine.Snapshot()
	result := replay{Warnings: report.Warnings[:min(len(report.Warnings), briefReport)]}
	for _, status := range []engine.TestStatus{engine.TestFailed, engine.TestStale, engine.TestPassed, engine.TestSkipped} {
		tests := slices.DeleteFunc(slices.Clone(report.Tests), func(test engine.TestResult) bool { return test.Status != status })
		for _, test := range tests {
			id := resources.ID{Kind: resources.KindTest, Name: test.Name}
			result.tests = append(result.tests, shownTest{test, id, summary(snapshot, id)})
		}
		if len(tests) > 0 {
			result.Counts = append(result.Counts, statusCount{status, len(tests)})
		}
	}
	return result, nil
}

// listTests replays the tests, which starts nothing and changes nothing.
func (c *Console) listTests(r *http.Request) (page, error) {
	result, err := remember(c, "tests", func() (replay, error) { return c.replay(r) })
	data := struct {
		replay
		Tests slice[shownTest]
	}{result, sliceOf(result.tests, testsPerPage, r.URL)}
	return page{template: "tests", Section: "tests", Title: "Tests", Data: data}, err
}

func (c *Console) runTests(r *http.Request) (page, error) {
	began := time.Now()
	c.engine.Reload()
	result, err := c.replay(r)
	if err != nil {
		return page{}, err
	}
	var parts []string
	for _, count := range result.Counts {
		parts = append(parts, render.Count(count.Count, "test")+" "+string(count.Status))
	}
	c.notify("Replayed in " + render.Duration(time.Since(began)) + ": " + strings.Join(parts, ", ") + ".")
	return redirect("/tests")
}

// replayOne replays one test. It returns nil if that is not possible, as when the test has just been deleted.
func (c *Console) replayOne(r *http.Request, name string) *engine.TestResult {
	report, err := remember(c, "test "+name, func() (*engine.TestReport, error) { return c.engine.Tests().Replay(r.Context(), name) })
	if err != nil || len(report.Tests) == 0 {
		return nil
	}
	return &report.Tests[0]
}
