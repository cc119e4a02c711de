package builtin

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/proc"
	"github.com/agt/agt/layering/gitignore"
)

// ignoreRules tells what git ignores below dir, reading each folder's rules once.
type ignoreRules struct {
	dir      string
	byFolder map[string]gitignore.Rules
}

func newIgnoreRules(dir string, environ []string) *ignoreRules {
	getenv := func(name string) string { value, _ := proc.LookupEnv(environ, name); return value }
	return &ignoreRules{dir, map[string]gitignore.Rules{dir: gitignore.Inherited(dir, getenv).Enter(dir, dir)}}
}

func (r *ignoreRules) in(folder string) gitignore.Rules {
	rules, known := r.byFolder[folder]
	if !known {
		rules = r.in(filepath.Dir(folder)).Enter(folder, folder)
		r.byFolder[folder] = rules
	}
	return rules
}

// match returns the ignored file or folder that hides file, or "". Both are
// clean, and relative to dir.
func (r *ignoreRules) match(file string) string {
	if file == "." {
		return ""
	}
	var prefix string
	for part := range strings.SplitSeq(file, "/") {
		prefix = path.Join(prefix, part)
		if r.ignores(filepath.Join(r.dir, filepath.FromSlash(prefix))) {
			return prefix
		}
	}
	return ""
}

func (r *ignoreRules) ignores(abs string) bool {
	info, err := os.Lstat(abs)
	rules := r.in(filepath.Dir(abs))
	if foldsCase(abs) {
		rules, abs = rules.Folded(fold), fold(abs)
	}
	return rules.Ignores(abs, err == nil && info.IsDir())
}

// among returns a test of whether an entry of one folder is ignored. It is quicker than asking about each path.
func (r *ignoreRules) among(folder string, entries []fs.DirEntry) func(fs.DirEntry) bool {
	rules := r.in(folder)
	if len(rules) == 0 {
		return func(fs.DirEntry) bool { return false }
	}
	hasCase := func(e fs.DirEntry) bool { return strings.ToUpper(e.Name()) != strings.ToLower(e.Name()) }
	if i := slices.IndexFunc(entries, hasCase); i < 0 || foldsCase(filepath.Join(folder, entries[i].Name())) {
		folded := rules.Folded(fold)
		return func(e fs.DirEntry) bool { return folded.Ignores(fold(filepath.Join(folder, e.Name())), e.IsDir()) }
	}
	return func(e fs.DirEntry) bool { return rules.Ignores(filepath.Join(folder, e.Name()), e.IsDir()) }
}

// foldsCase reports whether the file answers to its name in either case.
func foldsCase(abs string) bool {
	dir, name := filepath.Split(abs)
	upper, errUpper := os.Lstat(dir + strings.ToUpper(name))
	lower, errLower := os.Lstat(dir + strings.ToLower(name))
	return errUpper == nil && errLower == nil && os.SameFile(upper, lower)
}

// uncovers reports whether an edit of a .gitignore could make an ignored file readable.
func uncovers(before, after string) bool {
	patterns, _ := gitignore.Uncovered(gitignore.Parse([]byte(before), ""), gitignore.Parse([]byte(after), ""))
	return len(patterns) > 0
}
