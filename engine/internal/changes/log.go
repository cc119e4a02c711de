package changes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/agt/agt/resources"
)

// A log is a folder of numbered files. N.step is a finished step. N.open is the
// tree as it was before a call that has not ended, and becomes step N.
const (
	stepSuffix = ".step"
	openSuffix = ".open"
)

// step is what one call changed, or one stage of an undo.
type step struct {
	Changes []change
	// Undoing names the paths that an undo is about to restore, and Undone those that it has.
	Undoing, Undone []string
	// ReadOnly has the modes of the folders that the undo is about to make writable for a time.
	ReadOnly map[string]fs.FileMode
}

// Log is the record of one run's changes.
type Log struct {
	host Host
	run  string
	dir  string
	root string
}

// Log returns the log of a run that works on the files below root. It does no I/O.
func (h Host) Log(run, root string) Log {
	return Log{host: h, run: run, dir: filepath.Join(h.dir(), run), root: root}
}

func (l Log) file(number int, suffix string) string {
	return filepath.Join(l.dir, strconv.Itoa(number)+suffix)
}

// numbers returns, in order, those of the files with this suffix.
func (l Log) numbers(suffix string) ([]int, error) {
	entries, err := os.ReadDir(l.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var numbers []int
	for _, entry := range entries {
		name, hasSuffix := strings.CutSuffix(entry.Name(), suffix)
		if number, err := strconv.Atoi(name); hasSuffix && err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

func (l Log) nextNumber() (int, error) {
	steps, err := l.numbers(stepSuffix)
	if len(steps) == 0 {
		return 1, err
	}
	return slices.Max(steps) + 1, err
}

func (l Log) add(s step) error {
	number, err := l.nextNumber()
	if err != nil {
		return err
	}
	return writeGob(l.file(number, stepSuffix), s)
}

// closeCall turns an open call into a step.
func (l Log) closeCall(ctx context.Context, number int, changes []change) error {
	changes = l.host.copyBlobs(ctx, l.root, changes)
	if len(changes) > 0 {
		if err := writeGob(l.file(number, stepSuffix), step{Changes: changes}); err != nil {
			return err
		}
	}
	return os.Remove(l.file(number, openSuffix))
}

// Exists reports whether this machine has recorded any call of the run.
func (l Log) Exists() bool {
	_, err := os.Stat(l.dir)
	return err == nil
}

// HasOpenCall reports whether a call has begun and not ended.
func (l Log) HasOpenCall() bool {
	open, _ := l.numbers(openSuffix)
	return len(open) > 0
}

// Recover ends the call during which the run's process died, if there is one. Only the run's owner may call it.
func (l Log) Recover(ctx context.Context) error {
	open, err := l.numbers(openSuffix)
	if len(open) == 0 {
		return err
	}
	release, err := l.host.useStore(ctx)
	if err != nil {
		return err
	}
	defer release()
	for _, number := range open {
		if err := l.recoverCall(ctx, number); err != nil {
			return err
		}
	}
	return nil
}

func (l Log) recoverCall(ctx context.Context, number int) error {
	file := l.file(number, openSuffix)
	if _, err := os.Stat(l.file(number, stepSuffix)); err == nil {
		return os.Remove(file)
	}
	lastBeat, err := os.Stat(file)
	if err != nil {
		return err
	}
	before, err := readTree(file)
	if err != nil {
		l.host.Warn(fmt.Sprintf("undo will not cover the call that was cut off in run %s, since its record is damaged", l.run))
		return os.Remove(file)
	}
	s := &scan{root: l.root, tree: before, contents: &contents{host: l.host}, reports: true}
	s.doubtAfter = lastBeat.ModTime().Add(3 * heartbeat)
	s.run()
	return l.closeCall(ctx, number, s.changes)
}

// history is all that a run did to one path.
type history struct {
	file string
	// spans are the run's changes. A new span begins wherever someone else has changed the path between two calls.
	spans []change
	// undone counts the first spans, which have been taken back.
	undone int
	// undoing says that an undo of the other spans began, and was cut off.
	undoing bool
}

// standing returns the spans that have not been taken back.
func (h *history) standing() []change { return h.spans[h.undone:] }

func (h *history) add(c change) {
	h.undoing = false
	last := len(h.spans) - 1
	if last < h.undone || h.spans[last].After != c.Before {
		h.spans = append(h.spans, c)
		return
	}
	span := &h.spans[last]
	span.After = c.After
	span.Doubtful = span.Doubtful || c.Doubtful
	if span.Before == span.After {
		h.spans = h.spans[:last]
	}
}

// steps returns the finished steps, in order.
func (l Log) steps() ([]step, error) {
	numbers, err := l.numbers(stepSuffix)
	if err != nil {
		return nil, err
	}
	steps := make([]step, len(numbers))
	for i, number := range numbers {
		if err := readGob(l.file(number, stepSuffix), &steps[i]); err != nil {
			return nil, resources.CodeInvalid.Errorf("the record of what run %s changed is damaged: %v", l.run, err).
				WithHint("the copies of its files are still in .ctx/data/kept")
		}
	}
	return steps, nil
}

// histories returns those of the paths that the run has changed, in order of path.
func (l Log) histories() ([]*history, error) {
	steps, err := l.steps()
	if err != nil {
		return nil, err
	}
	byFile := map[string]*history{}
	of := func(file string) *history {
		if byFile[file] == nil {
			byFile[file] = &history{file: file}
		}
		return byFile[file]
	}
	for _, s := range steps {
		for _, c := range s.Changes {
			of(c.File).add(c)
		}
		for _, file := range s.Undoing {
			of(file).undoing = true
		}
		for _, file := range s.Undone {
			h := of(file)
			h.undone = len(h.spans)
			h.undoing = false
		}
	}
	all := slices.SortedFunc(maps.Values(byFile), func(a, b *history) int { return strings.Compare(a.file, b.file) })
	return slices.DeleteFunc(all, func(h *history) bool { return len(h.spans) == 0 }), nil
}
