package changes

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agt/agt/engine/internal/proc"
	"github.com/agt/agt/engine/internal/subpath"
	"github.com/agt/agt/layering/gitignore"
)

// worthSharing is the number of paths after which a scan is long enough to wake other threads for.
const worthSharing = 500

// node is a path as it was at the last scan.
type node struct {
	name  string
	state state
	stamp stamp
	// children are in order of name.
	children []node
	// watch is a folder's number in the notices, or 0.
	watch int32
}

// tree is the files below a root, or some of them, as they were at the last scan.
type tree struct {
	// only, if not empty, limits the tree to these paths, all below them, and the folders above them.
	// They are watched whether or not git ignores them.
	only []string
	top  node
	// excluded holds absolute paths that are never looked at. The first scan sets it.
	excluded []string
}

// scan brings a tree up to date. It reads a file, or a folder's names, only if its stamp has changed.
//
// Whether git ignores a path is decided once, when it is first seen. So an edit of a
// .gitignore does not make old files look added or deleted.
type scan struct {
	root     string
	tree     *tree
	contents *contents
	tracked  index
	// reports says whether to collect the changes.
	reports bool
	// doubtAfter, if set, is a time. A change after it is marked as Doubtful.
	doubtAfter time.Time
	// notices, if set, is made to watch each folder.
	notices *notices
	// stirred, if not nil, limits the scan to these watched folders, and to those that are not watched.
	stirred map[int32]bool

	workers errgroup.Group
	// altered says that some state in the tree is no longer as it was.
	altered atomic.Bool
	// seen counts the paths that were looked at.
	seen    atomic.Int64
	mu      sync.Mutex
	changes []change
}

// place is a folder that a scan is in.
type place struct {
	// file is "" for the root.
	file, abs string
	tracked   index
	began     time.Time
	// rules returns the folder's ignore rules. Most scans never need them.
	rules func() gitignore.Rules
	// ignored says that the folder is watched only for the tracked files in it.
	ignored func() bool
}

func (s *scan) run() {
	host := s.contents.host
	if s.tree.excluded == nil {
		s.tree.excluded = append(host.Journal(), filepath.Join(s.root, ".ctx", "data"), host.Project.GlobalDir)
	}
	s.workers.SetLimit(runtime.GOMAXPROCS(0) - 1)
	s.contents.copied.Store(0)
	getenv := func(name string) string {
		value, _ := proc.LookupEnv(host.Environ, name)
		return value
	}
	top := &place{
		abs:     s.root,
		tracked: s.tracked,
		began:   time.Now(),
		rules:   sync.OnceValue(func() gitignore.Rules { return gitignore.Inherited(s.root, getenv).Enter(s.root, s.root) }),
		ignored: func() bool { return false },
	}
	s.visit(&s.tree.top, top, stamp{})
	_ = s.workers.Wait()
	slices.SortFunc(s.changes, func(a, b change) int { return strings.Compare(a.File, b.File) })
}

func (p *place) enter(name string) *place {
	abs := p.abs + string(filepath.Separator) + name
	return &place{
		file:    path.Join(p.file, name),
		abs:     abs,
		tracked: p.tracked.below(name),
		began:   p.began,
		rules:   sync.OnceValue(func() gitignore.Rules { return p.rules().Enter(abs, abs) }),
		ignored: sync.OnceValue(func() bool { return p.ignored() || p.rules().Ignores(abs, true) }),
	}
}

// visit updates all that is in a folder. One that cannot be read is taken to be as it was.
func (s *scan) visit(n *node, in *place, now stamp) {
	if s.stirred != nil && n.watch != 0 && !s.stirred[n.watch] {
		for i := range n.children {
			if child := &n.children[i]; child.state.Kind == folder {
				s.visit(child, in.enter(child.name), stamp{})
			}
		}
		return
	}
	// Watch the folder before reading it, so that no write in between is missed.
	n.watch = s.notices.watch(in.abs)
	dir, err := openDirectory(in.abs)
	if err != nil {
		return
	}
	if now != n.stamp || now == (stamp{}) {
		names, err := s.namesIn(dir, in)
		if err == nil {
			s.relist(n, in, names)
			n.stamp = now.settledBy(in.began)
		}
	}
	s.seen.Add(int64(len(n.children)))
	var folders []func() error
	for i := range n.children {
		child := &n.children[i]
		now, err := dir.status(child.name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		s.update(child, in, now)
		if child.state.Kind == folder {
			folders = append(folders, func() error {
				s.visit(child, in.enter(child.name), now.stamp)
				return nil
			})
		}
	}
	dir.close()
	for _, visit := range folders {
		if s.seen.Load() < worthSharing || !s.workers.TryGo(visit) {
			_ = visit()
		}
	}
}

// namesIn returns, in order, the names to look at in a folder.
func (s *scan) namesIn(dir directory, in *place) (names []string, err error) {
	named := func(file string) bool { return subpath.Within(in.file, file) }
	if len(s.tree.only) == 0 || slices.ContainsFunc(s.tree.only, named) {
		names, err = dir.names()
	} else {
		names = s.namesOnTheWay(in.file)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == ".git" })
	for _, abs := range s.tree.excluded {
		if parent, name := filepath.Split(abs); len(parent) == len(in.abs)+1 && strings.HasPrefix(parent, in.abs) {
			names = slices.DeleteFunc(names, func(other string) bool { return other == name })
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

func (s *scan) namesOnTheWay(from string) (names []string) {
	for _, file := range s.tree.only {
		if rest, isBelow := strings.CutPrefix(file, from+"/"); isBelow || from == "" {
			name, _, _ := strings.Cut(rest, "/")
			names = append(names, name)
		}
	}
	return names
}

// relist gives a folder the children with these names, and keeps what is known of those that it had.
func (s *scan) relist(n *node, in *place, names []string) {
	if slices.EqualFunc(n.children, names, func(child node, name string) bool { return child.name == name }) {
		return
	}
	old := n.children
	n.children = make([]node, len(names))
	for i, name := range names {
		for len(old) > 0 && old[0].name < name {
			s.replace(&old[0], in.file, state{}, stamp{})
			old = old[1:]
		}
		n.children[i].name = name
		if len(old) > 0 && old[0].name == name {
			n.children[i] = old[0]
			old = old[1:]
		}
	}
	for i := range old {
		s.replace(&old[i], in.file, state{}, stamp{})
	}
}

// update gives a node the state that its path has now.
func (s *scan) update(n *node, in *place, now status) {
	was := n.state
	if was.Kind == now.kind && was.Kind != folder && n.stamp == now.stamp && was.Mode == now.mode {
		return
	}
	next := state{Kind: now.kind, Mode: now.mode}
	switch {
	case now.kind == absent:
	case now.kind == untracked, was.Kind == untracked, was.Kind == absent && s.ignores(in, n.name, now.kind):
		next = state{Kind: untracked}
	case now.kind == regular:
		next = s.contents.of(in, n.name, now, was)
	case now.kind == symlink:
		next.Ref, _ = os.Readlink(filepath.Join(in.abs, n.name))
		next.Mode = 0
	}
	s.replace(n, in.file, next, now.stamp)
	if next.Kind == regular {
		n.stamp = now.stamp.settledBy(in.began)
	}
}

func (s *scan) ignores(in *place, name string, k kind) bool {
	if _, tracked := in.tracked.file(name); tracked || len(s.tree.only) > 0 {
		return false
	}
	if k == folder && len(in.tracked.below(name).entries) > 0 {
		return false
	}
	return in.ignored() || in.rules().Ignores(filepath.Join(in.abs, name), k == folder)
}

// replace gives a node in the folder parent a state, and reports the change if it is one.
func (s *scan) replace(n *node, parent string, next state, now stamp) {
	was := n.state
	if was == next {
		return
	}
	if !s.altered.Load() {
		s.altered.Store(true)
	}
	n.state = next
	if was.Kind != next.Kind {
		for i := range n.children {
			s.replace(&n.children[i], path.Join(parent, n.name), state{}, stamp{})
		}
		n.children = nil
		n.watch = 0
		n.stamp = stamp{}
	}
	c := change{Before: watched(was), After: watched(next)}
	if !s.reports || c.Before == c.After {
		return
	}
	c.File = path.Join(parent, n.name)
	c.Doubtful = !s.doubtAfter.IsZero() && next.Kind != folder && now.Changed > s.doubtAfter.UnixNano()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changes = append(s.changes, c)
}

// watched returns a state as a log stores it: an untracked path counts as absent.
func watched(s state) state {
	if s.Kind == untracked {
		return state{}
	}
	return s
}
