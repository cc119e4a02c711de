package builtin

import (
	"bytes"
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"

	"github.com/agt/agt/engine/internal/proc"
	"github.com/agt/agt/resources"
)

// repository is the git work tree around a folder; the zero value is none.
type repository struct{ top, gitDir, commonDir string }

func findRepository(dir string) repository {
	for {
		if repo := repositoryAt(dir); repo.top != "" || filepath.Dir(dir) == dir {
			return repo
		}
		dir = filepath.Dir(dir)
	}
}

func repositoryAt(dir string) repository {
	gitDir := filepath.Join(dir, ".git")
	if _, err := os.Stat(gitDir); err != nil {
		return repository{}
	}
	if linked, ok := strings.CutPrefix(smallText(gitDir), "gitdir:"); ok {
		gitDir = against(dir, strings.TrimSpace(linked))
	}
	return repository{dir, gitDir, against(gitDir, strings.TrimSpace(smallText(filepath.Join(gitDir, "commondir"))))}
}

func against(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// smallText returns the text of one of git's own files, or "" if there is none.
func smallText(name string) string {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return ""
	}
	data, _ := os.ReadFile(name)
	if text, err := resources.DecodeText(data); err == nil {
		return text
	}
	return string(data) // git reads bytes: one Latin-1 comment must not void the rules
}

// ignoreRules applies gitignore(5). It does not run git, so the rules also
// hold where git is not installed or the project is not a repository yet.
type ignoreRules struct {
	dir string
	// outer holds the rules from above dir, and byFolder those in force in
	// each folder from dir down. Later rules win.
	outer    []ignoreRule
	byFolder map[string][]ignoreRule
}

type ignoreRule struct {
	folder, glob         string
	negated, foldersOnly bool
}

func newIgnoreRules(dir string, repo repository, environ []string) *ignoreRules {
	r := &ignoreRules{dir: dir, byFolder: map[string][]ignoreRule{}}
	global := smallText(globalIgnoreFile(repo, environ))
	if repo.top != "" && repo.top != dir {
		if above := newIgnoreRules(repo.top, repo, environ); above.first(dir) == "" {
			// A project that its repository ignores whole keeps only its own rules.
			r.outer = above.in(filepath.Dir(dir))
			return r
		}
	}
	r.outer = parseIgnore(dir, global)
	return r
}

func globalIgnoreFile(repo repository, environ []string) string {
	env := func(name string) string { value, _ := proc.LookupEnv(environ, name); return value }
	home := cmp.Or(env("HOME"), env("USERPROFILE"))
	xdg := filepath.Join(cmp.Or(env("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	file := filepath.Join(xdg, "ignore")
	for _, name := range []string{filepath.Join(xdg, "config"), filepath.Join(home, ".gitconfig"), filepath.Join(repo.commonDir, "config")} {
		settings := gitconfig.New()
		if !filepath.IsAbs(name) || gitconfig.NewDecoder(bytes.NewBufferString(smallText(name))).Decode(settings) != nil {
			continue
		}
		file = cmp.Or(settings.Section("core").Option("excludesfile"), file)
	}
	if rest, ok := strings.CutPrefix(file, "~/"); ok {
		return filepath.Join(home, rest)
	}
	return against(repo.top, file)
}

func parseIgnore(folder, text string) (rules []ignoreRule) {
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		if trimmed := strings.TrimRight(line, " "); trimmed != line {
			if line = trimmed; strings.HasSuffix(line, `\`) {
				line += " "
			}
		}
		if line == "" || line[0] == '#' {
			continue
		}
		rule := ignoreRule{folder: folder}
		line, rule.negated = strings.CutPrefix(line, "!")
		line, rule.foldersOnly = strings.CutSuffix(line, "/")
		if !strings.Contains(line, "/") {
			line = "**/" + line
		}
		if strings.HasSuffix(line, "/**") {
			line += "/*" // what is inside, not the folder itself
		}
		rule.glob = strings.NewReplacer(`\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`).Replace(strings.TrimPrefix(line, "/"))
		rules = append(rules, rule)
	}
	return rules
}

// in returns the rules in force in an absolute folder.
func (r *ignoreRules) in(folder string) []ignoreRule {
	rules, known := r.byFolder[folder]
	if known {
		return rules
	}
	if rules = r.outer; folder != r.dir {
		rules = r.in(filepath.Dir(folder))
	}
	if repo := repositoryAt(folder); repo.top != "" {
		rules = slices.Concat(rules, parseIgnore(folder, smallText(filepath.Join(repo.commonDir, "info", "exclude"))))
	}
	rules = slices.Concat(rules, parseIgnore(folder, smallText(filepath.Join(folder, ".gitignore"))))
	r.byFolder[folder] = rules
	return rules
}

// match returns the ignored file or folder that hides file, or "". Both are
// relative to the project root.
func (r *ignoreRules) match(file string) string {
	return r.first(filepath.Join(r.dir, filepath.FromSlash(file)))
}

func (r *ignoreRules) first(abs string) string {
	rel, err := filepath.Rel(r.dir, abs)
	if err != nil || rel == "." {
		return ""
	}
	var prefix string
	for part := range strings.SplitSeq(filepath.ToSlash(rel), "/") {
		prefix = path.Join(prefix, part)
		if r.ignores(filepath.Join(r.dir, filepath.FromSlash(prefix))) {
			return prefix
		}
	}
	return ""
}

func (r *ignoreRules) ignores(abs string) bool {
	info, err := os.Lstat(abs)
	isFolder, anyCase := err == nil && info.IsDir(), foldsCase(abs)
	for _, rule := range slices.Backward(r.in(filepath.Dir(abs))) {
		glob, name := rule.glob, strings.TrimPrefix(filepath.ToSlash(abs[len(rule.folder):]), "/")
		if anyCase {
			glob, name = strings.ToLower(glob), fold(name)
		}
		if (isFolder || !rule.foldersOnly) && doublestar.MatchUnvalidated(glob, name) {
			return !rule.negated
		}
	}
	return false
}

// foldsCase reports whether the file answers to its name in either case.
func foldsCase(abs string) bool {
	dir, name := filepath.Split(abs)
	upper, errUpper := os.Lstat(dir + strings.ToUpper(name))
	lower, errLower := os.Lstat(dir + strings.ToLower(name))
	return errUpper == nil && errLower == nil && os.SameFile(upper, lower)
}

// uncovers reports whether changing a .gitignore from before to after could
// make an ignored file readable: anything but adding plain rules could.
func uncovers(before, after string) bool {
	kept := parseIgnore("", before)
	for _, rule := range parseIgnore("", after) {
		switch {
		case len(kept) > 0 && rule == kept[0]:
			kept = kept[1:]
		case rule.negated:
			return true
		}
	}
	return len(kept) > 0
}
