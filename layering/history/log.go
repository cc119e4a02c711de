package history

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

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
	if err != nil || head.IsZero() {
		return commits, err
	}
	// git finds the candidates: it knows about shallow clones and commit graphs.
	args := append([]string{"log", "--no-show-signature", "--no-follow", "--encoding=UTF-8", logFormat, head.String(), "--"}, literal(r.places(snapshot))...)
	listing, stop := context.WithCancel(ctx)
	defer stop()
	cmd := r.git().command(listing, args...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	cmd.Cancel = func() error { return cmd.Process.Kill() }
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, failure("log", err, "")
	}
	for lines := bufio.NewReader(stdout); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			break
		}
		commit, err := r.describe(s, line)
		if match != nil {
			commit.Changes = slices.DeleteFunc(commit.Changes, func(c Change) bool { return !match(c.ID) })
		}
		if len(commit.Changes) > 0 {
			commits = append(commits, commit)
		}
		if err != nil || limit > 0 && len(commits) == limit {
			stop()
			_ = cmd.Wait() // It was killed.
			return commits, err
		}
	}
	if err := cmd.Wait(); err != nil {
		return nil, failure("log", err, stderr.String())
	}
	return commits, nil
}

// places names the folders of resources, and the resource files outside them.
func (r Repo) places(snapshot *layering.Snapshot) []string {
	places := slices.Concat(r.resourceDirs(), r.configs())
	for _, entry := range tracked(snapshot) {
		for _, file := range entry.Files {
			if fs.ValidPath(file) && !slices.ContainsFunc(places, func(p string) bool { return p == file || strings.HasPrefix(file, p+"/") }) {
				places = append(places, file)
			}
		}
	}
	return places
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
func (r Repo) describe(s *store, line string) (Commit, error) {
	commit, parent, err := parseCommit(line)
	if err != nil {
		return commit, err
	}
	was, now := s.tree(plumbing.NewHash(parent), r.Project.Root), s.tree(plumbing.NewHash(commit.Hash), r.Project.Root)
	commit.Changes = compare(tracked(r.load(except{was, now})), tracked(r.load(except{now, was})), func(file string) bool { return same(was, now, file) })
	return commit, cmp.Or(was.err, now.err)
}

func same(a, b *tree, name string) bool {
	x, _ := a.find(name)
	y, _ := b.find(name)
	return x.hash == y.hash
}

// except is a tree whose listings leave out what another tree has too, so
// that a commit costs only what it changed. Scripts stay: a config file can
// change what they mean.
type except struct {
	*tree
	other *tree
}

func (e except) ReadDir(dir string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(e.tree, dir)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		name := entry.Name()
		return (entry.IsDir() || path.Ext(name) == ".toml") && same(e.tree, e.other, path.Join(dir, name))
	}), err
}
