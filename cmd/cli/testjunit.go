package cli

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

type junitReport struct {
	XMLName xml.Name   `xml:"testsuites"`
	Suite   junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Seconds  float64     `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Seconds float64       `xml:"time,attr"`
	Failure *junitMessage `xml:"failure"`
	Skipped *junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Details string `xml:",chardata"`
}

func junitOf(report *engine.TestReport) junitReport {
	suite := junitSuite{Name: "agt", Tests: len(report.Tests)}
	var milliseconds int64
	for _, result := range report.Tests {
		milliseconds += result.Milliseconds
		c := junitCase{Name: result.Name, Class: "agt", File: result.File, Seconds: float64(result.Milliseconds) / 1000}
		switch result.Status {
		case engine.TestSkipped:
			suite.Skipped++
			c.Skipped = &junitMessage{Message: result.Reason}
		case engine.TestFailed, engine.TestStale:
			var details strings.Builder
			printTestDetails(render.New(&details), result)
			suite.Failures++
			c.Failure = &junitMessage{Message: result.Reason, Type: string(result.Status), Details: details.String()}
		}
		suite.Cases = append(suite.Cases, c)
	}
	suite.Seconds = float64(milliseconds) / 1000
	return junitReport{Suite: suite}
}

func writeJUnit(file string, report *engine.TestReport) error {
	data, err := xml.MarshalIndent(junitOf(report), "", "  ")
	if err == nil {
		err = os.MkdirAll(filepath.Dir(file), 0o755)
	}
	if err == nil {
		err = os.WriteFile(file, []byte(xml.Header+string(data)+"\n"), 0o644)
	}
	if err != nil {
		return resources.CodeFailed.Errorf("cannot write the JUnit report: %v", err).WithHint("give --junit a file that can be written")
	}
	return nil
}
