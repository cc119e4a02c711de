package history

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Commit is a commit, and the resources that it changed.
type Commit struct {
	Hash    string    `json:"commit"`
	Author  string    `json:"author"`
	Date    time.Time `json:"date"`
	Subject string    `json:"subject"`
	Changes []Change  `json:"changes"`
}

const logFormat = "--format=%H%x00%P%x00%an%x00%aI%x00%s"

// Log lists the commits that changed resources, newest first, up to limit if
// that is positive. If match is not nil, only the resources that it accepts
// count. A resource is followed by its name, whichever file holds it.
func (r Repo) Log(ctx context.Context, snapshot *layering.Snapshot, match func(resources.ID) bool, limit int) ([]Commit, error) {
	s, err := r.open(ctx)
	if err != nil {
		return nil, err
	}
	defer s.close()
	commits := []Commit{}
	head, err := s.resolve("")
	if err != nil || head == "" {
		return commits, err
	}
	// git finds the candidates: it knows about shallow clones and commit graphs.
	args := []string{"log", "--no-show-signature", "--no-follow", "--encoding=UTF-8", logFormat, string(head), "--"}
	args = append(args, literal(r.places(snapshot))...)
	listing, err := r.git().stream(ctx, args...)
	if err != nil {
		return nil, err
	}
	defer listing.close()
	included := includedFiles(snapshot)
	loader := &layering.Loader{Project: r.Project, Catalog: r.Catalog}
	for {
		line, err := listing.stdout.ReadString('\n')
		if err != nil {
			break
		}
		commit, err := r.describe(s, loader, line, included)
		if match != nil {
			commit.Changes = slices.DeleteFunc(commit.Changes, func(c Change) bool { return !match(c.ID) })
		}
		if len(commit.Changes) > 0 {
			commits = append(commits, commit)
		}
		if err != nil || limit > 0 && len(commits) == limit {
			return commits, err
		}
	}
	if err := listing.wait(); err != nil {
		return nil, err
	}
	return commits, nil
}

// places names the folders of resources, and the resource files outside them.
func (r Repo) places(snapshot *layering.Snapshot) []string {
	places := slices.Concat(r.resourceDirs(), r.configs())
	known := setOf(places)
	for _, entry := range tracked(snapshot) {
		files := slices.Concat(entry.Files, entry.Included)
		if entry.Kind == resources.KindSkill {
			files = []string{path.Dir(entry.File)}
		}
		for _, file := range files {
			if fs.ValidPath(file) && !liesIn(known, file) {
				places = append(places, file)
				known[file] = true
			}
		}
	}
	return places
}

// liesIn reports whether a file, or a folder above it, is one of the places.
func liesIn(places map[string]bool, file string) bool {
	for ; file != "."; file = path.Dir(file) {
		if places[file] {
			return true
		}
	}
	return false
}

// includedFiles names what is read only because a resource names it: a file
// such as AGENTS.md, or the folders in which other clients keep skills.
func includedFiles(snapshot *layering.Snapshot) (files []string) {
	for _, entry := range tracked(snapshot) {
		files = append(files, entry.Included...)
		if entry.Kind == resources.KindSkill {
			files = append(files, snapshot.Project.ClientSkillDirs()...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(files)))
}

// parseCommit reads a line in logFormat.
func parseCommit(line string) (commit Commit, firstParent string, err error) {
	fields := strings.SplitN(strings.TrimSuffix(line, "\n"), "\x00", 5)
	if len(fields) < 5 {
		return Commit{}, "", fmt.Errorf("git log printed %q", line)
	}
	date, _ := time.Parse(time.RFC3339, fields[3]) // A damaged date stays zero.
	firstParent, _, _ = strings.Cut(fields[1], " ")
	return Commit{Hash: fields[0], Author: fields[2], Date: date, Subject: fields[4]}, firstParent, nil
}

// describe turns a line in logFormat into a commit with its changes.
func (r Repo) describe(s *store, loader *layering.Loader, line string, included []string) (Commit, error) {
	commit, parent, err := parseCommit(line)
	if err != nil {
		return commit, err
	}
	was := s.tree(objectID(parent), r.Project.Root)
	now := s.tree(objectID(commit.Hash), r.Project.Root)
	unchanged := func(file string) bool { return same(was, now, file) }
	var before, after fs.FS = except{was, now}, except{now, was}
	// An included file can change a resource whose own file is the same, so then compare the whole trees.
	if slices.ContainsFunc(included, func(file string) bool { return !unchanged(file) }) {
		before, after = was, now
	}
	earlier := tracked(loader.LoadShared(before))
	later := tracked(loader.LoadShared(after))
	commit.Changes = compare(earlier, later, unchanged)
	return commit, cmp.Or(was.err, now.err)
}
