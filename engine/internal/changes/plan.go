package changes

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/digest"
	"github.com/agt/agt/engine/internal/kept"
	"github.com/agt/agt/engine/internal/subpath"
	"github.com/agt/agt/resources"
)

// restoration is what an undo has to do at one path.
type restoration struct {
	file      string
	now, want state
}

// plan is an undo that has been checked, and not begun.
type plan struct {
	log Log
	// taken are the histories that the undo takes back.
	taken []*history
	// work is by path.
	work map[string]restoration
	// Each of these is a path with a reason. --force overrides the conflicts, but not what is missing.
	conflicts, missing []string
	// looked remembers what is at each path.
	looked map[string]state
}

// choose returns the histories of these paths and of all below them, or all if there are no paths.
func (l Log) choose(all []*history, paths []string) ([]*history, error) {
	if len(paths) == 0 {
		return all, nil
	}
	for _, file := range paths {
		if !slices.ContainsFunc(all, func(h *history) bool { return subpath.Within(h.file, file) }) {
			return nil, resources.CodeNotFound.Errorf("run %s did not change %s", l.run, quoted(file)).
				WithHint(fmt.Sprintf("`agt agent diff %s --stat` lists what it changed", l.run))
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(h *history) bool {
		// A file can come back only if the folders that the run took from above it do too.
		wasFolder := len(h.standing()) > 0 && h.standing()[0].Before.Kind == folder && h.spans[len(h.spans)-1].After.Kind != folder
		return !slices.ContainsFunc(paths, func(file string) bool {
			return subpath.Within(h.file, file) || wasFolder && subpath.Within(file, h.file)
		})
	}), nil
}

func (l Log) plan(chosen []*history) (*plan, error) {
	p := &plan{log: l, work: map[string]restoration{}, looked: map[string]state{}}
	for _, h := range chosen {
		if len(h.standing()) == 0 {
			continue
		}
		if err := p.take(h); err != nil {
			return nil, err
		}
	}
	for _, h := range p.taken {
		if r, ok := p.work[h.file]; ok && r.want.Kind != absent {
			p.clearTheWay(r)
		}
	}
	return p, nil
}

func (p *plan) take(h *history) error {
	spans := h.standing()
	want := spans[0].Before
	left := spans[len(spans)-1].After
	now, err := p.look(h.file)
	if err != nil {
		return err
	}
	p.taken = append(p.taken, h)
	if now == want {
		return nil
	}
	p.work[h.file] = restoration{h.file, now, want}
	halfDone := h.undoing && (now.Kind == absent || now.Kind == folder && (want.Kind == folder || left.Kind == folder))
	switch {
	case halfDone:
	case now != left:
		p.conflict(h.file, "has changed since")
	case len(spans) > 1:
		p.conflict(h.file, "was also changed by someone else, between the run's calls")
	case spans[0].Doubtful:
		p.conflict(h.file, "changed after the run was cut off, perhaps not by the run")
	}
	if want.Kind == regular && !differsOnlyInMode(now, want) && !p.hasCopy(want) {
		p.missing = append(p.missing, quoted(h.file))
	}
	return nil
}

// differsOnlyInMode reports whether a chmod is all that it takes.
func differsOnlyInMode(now, want state) bool {
	now.Mode = want.Mode
	return now == want
}

func (p *plan) hasCopy(s state) bool {
	if s.lacksCopy() {
		return false
	}
	_, err := p.log.host.store().Get(kept.ID(s.Ref))
	return err == nil
}

func (p *plan) conflict(file, why string) { p.conflicts = append(p.conflicts, quoted(file)+" "+why) }

// clearTheWay checks that the folders above a path will be there, and that a folder in its place will be empty.
func (p *plan) clearTheWay(r restoration) {
	for dir := path.Dir(r.file); dir != "."; dir = path.Dir(dir) {
		now := p.looked[dir]
		planned, isPlanned := p.work[dir]
		if isPlanned && planned.want.Kind == folder || !isPlanned && now.Kind == folder {
			continue
		}
		p.conflict(dir, "is no longer the folder that it was")
		p.work[dir] = restoration{dir, now, state{Kind: folder, Mode: 0o755}}
	}
	if r.now.Kind != folder || r.want.Kind == folder {
		return
	}
	_ = filepath.WalkDir(filepath.Join(p.log.root, r.file), func(abs string, _ fs.DirEntry, _ error) error {
		below, _ := filepath.Rel(p.log.root, abs)
		if _, planned := p.work[filepath.ToSlash(below)]; planned {
			return nil
		}
		p.conflict(r.file, "is now a folder with other files in it")
		return filepath.SkipAll
	})
}

// look returns what is at a path now. It follows no symlink, there or above.
func (p *plan) look(file string) (state, error) {
	if s, ok := p.looked[file]; ok {
		return s, nil
	}
	if parent := path.Dir(file); parent != "." {
		above, err := p.look(parent)
		if err != nil || above.Kind != folder {
			return state{}, err
		}
	}
	s, err := stateAt(filepath.Join(p.log.root, file))
	p.looked[file] = s
	return s, err
}

func stateAt(abs string) (state, error) {
	info, err := os.Lstat(abs)
	if errors.Is(err, fs.ErrNotExist) {
		return state{}, nil
	} else if err != nil {
		return state{}, err
	}
	mode := info.Mode() & permissionBits
	switch info.Mode().Type() {
	case fs.ModeDir:
		return state{Kind: folder, Mode: mode}, nil
	case fs.ModeSymlink:
		target, err := os.Readlink(abs)
		return state{Kind: symlink, Ref: target}, err
	case 0:
	default:
		return state{Kind: untracked}, nil
	}
	s := state{Kind: regular, Mode: mode, Size: info.Size(), Ref: versionOf(stamp{Written: info.ModTime().UnixNano()})}
	f, err := openFile(abs)
	if err != nil {
		return s, nil // As in a scan, a file that cannot be read is known by its time.
	}
	defer f.Close()
	if s.Size > maxFileBytes {
		return s, nil
	}
	id, err := kept.IDFrom(f)
	s.Held = inStore
	s.Ref = string(id)
	return s, err
}

// refusal says why the plan must not be carried out, if so.
func (p *plan) refusal(options UndoOptions) error {
	if len(p.missing) > 0 {
		return resources.CodeNotFound.Errorf("nothing was undone: there is no good copy of how these were:%s", lines(p.missing)).
			WithHint("name the paths that you want back, without those")
	}
	if len(p.conflicts) == 0 || options.Force {
		return nil
	}
	present := map[string]state{}
	for file, r := range p.work {
		present[file] = r.now
	}
	revision := digest.Of(p.conflicts, present)
	if revision == options.Accepted {
		return nil
	}
	cause := resources.CodeConflict.Errorf("nothing was undone, because later work would be lost:%s", lines(p.conflicts)).
		WithHint("name the paths that you want back, or pass --force: what it replaces goes to the trash")
	return &LaterWorkError{Revision: revision, cause: cause}
}

func lines(items []string) string {
	const maxListed = 20
	text := "\n  " + strings.Join(items[:min(len(items), maxListed)], "\n  ")
	if len(items) > maxListed {
		text += fmt.Sprintf("\n  and %d more", len(items)-maxListed)
	}
	return text
}
