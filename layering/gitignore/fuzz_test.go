package gitignore

import (
	"os"
	"path/filepath"
	"testing"
)

func FuzzRules(f *testing.F) {
	f.Add("*.log\n!keep.log\n/build/\n", "src/a.log")
	f.Add("\ufeffa/**/b\\ \r\n[[:digit:]]{x}\n# note\n!\n/\n", "a/x/b ")
	f.Fuzz(func(t *testing.T, text, name string) {
		rules := Parse([]byte(text), "/p")
		if exposed, _ := Uncovered(rules, rules); len(exposed) > 0 {
			t.Errorf("a file that has not changed uncovers %q", exposed)
		}
		ignored := rules.Ignores("/p/"+name, false)
		if exposed, _ := Uncovered(rules, nil); ignored && len(exposed) == 0 {
			t.Errorf("%q was ignored, yet deleting the rules uncovers nothing", name)
		}
	})
}

func FuzzUserConfig(f *testing.F) {
	f.Add("[core]\n\texcludesFile = ~/ignore\n[include]\n\tpath = .gitconfig\n")
	f.Add("\ufeff[core \"x\"]\nexcludesfile = \"a\\\"\n")
	home := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		file := filepath.Join(home, ".gitconfig")
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		// At depth 1 no included file is read, so the fuzzer reaches nothing outside its folder.
		if found := excludesFile(file, home, 1); len(found) > 3*len(text) {
			t.Errorf("%q is not from the file", found)
		}
	})
}
