package watch

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// maxGlobEntries is how many files and folders are looked at for one glob.
const maxGlobEntries = 20_000

// Matches reports whether a glob of [Options.Globs] covers a file, which is named
// from the project's root. A glob also covers all that is below a folder that it
// matches. Wildcards pass over hidden files, editors' backups and installed packages.
func Matches(glob, file string) bool {
	glob = path.Clean(glob)
	if !mayReach(glob, file) {
		return false
	}
	return doublestar.MatchUnvalidated(glob, file) || doublestar.MatchUnvalidated(path.Join(glob, "**"), file)
}

// mayReach reports whether a glob could match a name, or something below it. That is so for
// the folders that lead to the glob's fixed start (the part before any wildcard), and for
// what lies below that start, except for the names that wildcards skip.
func mayReach(glob, name string) bool {
	start := glob
	if strings.ContainsAny(glob, `*?[{\`) {
		start, _ = doublestar.SplitPattern(glob)
	}
	if name == "." || strings.HasPrefix(start+"/", name+"/") {
		return true
	}
	rest, below := strings.CutPrefix(name, start+"/")
	if !below && start != "." {
		return false
	}
	spelled := strings.Split(glob, "/")
	passedOver := func(part string) bool {
		return (scratch(part) || part == "node_modules" || part == "__pycache__") && !slices.Contains(spelled, part)
	}
	return !slices.ContainsFunc(strings.Split(rest, "/"), passedOver) && beginAlike(spelled, strings.Split(name, "/"))
}

// beginAlike compares a glob and a name part by part, as far as each part of the glob stands for one folder.
func beginAlike(glob, name []string) bool {
	for i := range min(len(glob), len(name)) {
		if glob[i] == "." || glob[i] == "**" || strings.Contains(glob[i], "{") {
			break
		}
		if !doublestar.MatchUnvalidated(glob[i], name[i]) {
			return false
		}
	}
	return true
}

// globs watches the files that patterns name.
type globs struct {
	project layering.Project
	folders *folders
	// matched holds each glob's files, as of the last expansion.
	matched map[string]map[string]bool

	problemOnce
}

// expand finds the globs' files and watches their folders. It returns the files that have
// appeared or disappeared since the last call. A glob that is new in this call adds none.
func (g *globs) expand(patterns []string) (cameOrWent []string) {
	previous := g.matched
	g.matched = map[string]map[string]bool{}
	for _, glob := range patterns {
		glob = path.Clean(glob)
		now := g.find(glob)
		g.matched[glob] = now
		if before, known := previous[glob]; known {
			cameOrWent = slices.Concat(cameOrWent, onlyIn(now, before), onlyIn(before, now))
		}
	}
	slices.Sort(cameOrWent)
	return cameOrWent
}

func onlyIn(these, others map[string]bool) []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(these)), func(file string) bool { return others[file] })
}

// find returns the files that a glob matches, without following links. It watches
// each folder before it lists it, so that no new file is missed.
func (g *globs) find(glob string) map[string]bool {
	files := map[string]bool{}
	seen := 0
	for pending := []string{"."}; len(pending) > 0; pending = pending[1:] {
		dir := g.project.Abs(pending[0])
		g.noteProblem(g.folders.addOptional(dir))
		entries, _ := os.ReadDir(dir) // A folder that cannot be read has no sources.
		seen += len(entries)
		if seen > maxGlobEntries {
			g.problem = resources.CodeTooLarge.
				Errorf("only some of %q is watched: it reaches more than %d files", glob, maxGlobEntries).
				WithHint("start it with the folder that holds the sources")
			break
		}
		for _, entry := range entries {
			name := path.Join(pending[0], entry.Name())
			if entry.IsDir() && mayReach(glob, name) && g.project.Abs(name) != g.project.DataDir() {
				pending = append(pending, name)
			} else if entry.Type().IsRegular() && Matches(glob, name) {
				files[name] = true
			}
		}
	}
	return files
}

// files returns all that the globs matched.
func (g *globs) files() (files []string) {
	for _, matched := range g.matched {
		files = slices.AppendSeq(files, maps.Keys(matched))
	}
	slices.Sort(files)
	return files
}

// concern reports whether an event at an absolute path can change what the globs match.
func (g *globs) concern(absolute string, wasFolder bool) bool {
	relative, err := filepath.Rel(g.project.Root, absolute)
	if err != nil || !filepath.IsLocal(relative) {
		return false
	}
	name := filepath.ToSlash(relative)
	for glob := range g.matched {
		if Matches(glob, name) || mayReach(glob, name) && (wasFolder || isDir(absolute)) {
			return true
		}
	}
	return false
}
