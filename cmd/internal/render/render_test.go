package render

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/agt/agt/resources"
)

const hostile = "a\x1b[2Jb\u009b\r\u202e\x7f"

func TestNothingReachesTheTerminalRaw(t *testing.T) {
	var out strings.Builder
	p := New(&out)
	p.Line("%s %v %s", hostile, errors.New(hostile), p.Bold(hostile))
	p.Indented("  ", hostile)
	p.Diff("+" + hostile)
	p.Diagnostics(resources.Diagnostics{{Position: resources.Position{File: hostile, Column: 99}, Message: hostile, Hint: hostile, Excerpt: hostile}})
	table := p.Table(hostile)
	table.Row(hostile, []string{hostile})
	table.Flush()
	if got := out.String(); strings.ContainsFunc(got, unsafe) || !strings.Contains(got, `a\x1b[2Jb\u009b\x0d\u202e\x7f`) {
		t.Errorf("output = %q", got)
	}
}

func TestJSONIsSafeAndExact(t *testing.T) {
	encoded, err := JSON(hostile, "")
	var decoded string
	if err != nil || strings.ContainsFunc(encoded, unsafe) || json.Unmarshal([]byte(encoded), &decoded) != nil || decoded != hostile {
		t.Errorf("JSON = %q, %v", encoded, err)
	}
}

func TestTableAlignsStyledAndWideCells(t *testing.T) {
	var out strings.Builder
	p := &Printer{w: &out, color: true}
	table := p.Table()
	table.Row(p.Red("ab"), "x")
	table.Row("重启", "two\nlines")
	table.Flush()
	if want := "\x1b[31mab\x1b[0m    x\n重启  two lines\n"; out.String() != want {
		t.Errorf("table = %q, want %q", out.String(), want)
	}
}
