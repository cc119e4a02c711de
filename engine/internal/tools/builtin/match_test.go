package builtin

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/agt/agt/resources"
)

func TestAFailedPatchShowsTheRealText(t *testing.T) {
	const code = "package a\n\nfunc add(a, b int) int {\n\treturn a + b\n}\n\nfunc sub(a, b int) int {\n\treturn a - b\n}\n"
	var many string
	for i := range 100 {
		many += fmt.Sprintf("entry %d\n", i+1)
	}
	p := newProject(t, map[string]string{
		"f": code, "many": many, "wide": "\xff\xfea\x00",
		"min": strings.Repeat("x=1;", 5000) + "launch(rocket,2);" + strings.Repeat("y=2;", 5000),
	})
	for _, c := range []struct{ file, old, want string }{
		{"f", "func sub(x, y int) int {\n\treturn x - y", "6\t\n7\tfunc sub(a, b int) int {\n8\t\treturn a - b\n9\t}\n"},
		{"f", "    return a + b", "spaces, tabs or line breaks. The nearest"},
		{"f", "    return a + b", "\n4\t\treturn a + b\n"},
		{"f", "4\t\treturn a + b\n5\t}", "a number and a tab before each line"},
		{"f", "return a", "4\t\treturn a + b\n5\t}\n…\n6\t\n7\tfunc sub(a, b int) int {\n8\t\treturn a - b\n"},
		{"f", "zzzz", "Nothing in the file is like it"},
		{"f", "package b", "new_text is already on line 1"},
		{"f", "", "empty"},
		{"f", "package a", "the same"},
		{"many", strings.Replace(many, "entry 70\n", "entry seventy\n", 1), "\n70\tentry 70\n"},
		{"min", "launch(rocket,3)", "x=1;launch(rocket,2);y=2;"},
	} {
		p.refuses("workspace.patch", args{"path": c.file, "old_text": c.old, "new_text": "package a"}, "invalid_arguments", c.want)
	}
	p.refuses("workspace.patch", args{"path": "wide", "old_text": "a", "new_text": "y"}, "invalid", "UTF-16")
}

func TestAnApprovalCoversTheChangeThatWasShown(t *testing.T) {
	p := newProject(t, map[string]string{"f": "test: debug=off\nlive: quiet\n"})
	patch, call := p.prepare("workspace.patch", args{"path": "f", "old_text": "debug=off", "new_text": "debug=on"})
	var err error
	call.Previewed, err = patch.Preview(t.Context(), call)
	must(t, err)
	call.Shown = true

	const meanwhile = "test: quiet\nlive: debug=off\n"
	p.write("f", meanwhile)
	if _, err := patch.Run(t.Context(), call); resources.CodeOf(err) != resources.CodeConflict || p.content("f") != meanwhile {
		t.Errorf("got %v, and the file holds %q", err, p.content("f"))
	}
	p.write("f", "test: debug=off\nlive: quiet\n")
	_, err = patch.Run(t.Context(), call)
	must(t, err)
}

func TestPatchingAHardLinkSaysSo(t *testing.T) {
	p := newProject(t, map[string]string{"f": "old"})
	if err := os.Link(p.path("f"), p.path("g")); err != nil {
		t.Skip("no hard links here:", err)
	}
	const note = "The file has 2 hard links. Only this name gets the new text; any other keeps the old."
	arguments := args{"path": "f", "old_text": "old", "new_text": "new"}
	patch, call := p.prepare("workspace.patch", arguments)
	if preview, err := patch.Preview(t.Context(), call); err != nil || strings.Join(preview.Notes, "") != note {
		t.Errorf("the preview is %+v, %v", preview, err)
	}
	p.want("workspace.patch", arguments, "Patched f at line 1. "+note)
	if got := p.content("f") + p.content("g"); got != "newold" {
		t.Errorf("the two names hold %q", got)
	}
}

// A patch replaces a text that occurs once and nothing else, or fails with a short message.
func FuzzReplaceOnce(f *testing.F) {
	f.Add("a\r\nb\r\nc", "a\nb\n", "x\ny\n")
	f.Add("aaa\n\tb  c\n", "aa", "y")
	f.Add("one\ntwo three\n", "1\tone\n2\ttwo", "")
	f.Add(strings.Repeat("é ", 300)+"needle\n", "needle!", "pin")
	f.Fuzz(func(t *testing.T, text, old, replacement string) {
		if !utf8.ValidString(text) || !utf8.ValidString(old) || !utf8.ValidString(replacement) {
			return
		}
		got, line, err := replaceOnce(text, old, replacement)
		plain, wanted := withLF(text), withLF(old)
		at := strings.Index(plain, wanted)
		possible := at >= 0 && at == strings.LastIndex(plain, wanted) && wanted != withLF(replacement)
		if possible != (err == nil) {
			t.Fatalf("the error is %v", err)
		}
		if err != nil {
			if message := err.Error(); len(message) > 12<<10 || !utf8.ValidString(message) {
				t.Errorf("the message is %q", message)
			}
			return
		}
		withoutCR := strings.NewReplacer("\r", "").Replace
		if want := strings.Replace(plain, wanted, replacement, 1); withoutCR(got) != withoutCR(want) || line != lineAt(plain, at) {
			t.Errorf("got %q at line %d, want %q", got, line, want)
		}
	})
}
