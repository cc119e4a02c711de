package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/agt/agt/engine/internal/changes"
	"github.com/agt/agt/engine/internal/excerpt"
	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/loop"
	"github.com/agt/agt/resources"
)

func (h *Host) changesOf(state *journal.State) changes.Log {
	return h.Changes.Log(state.ID, h.rootOf(state))
}

// driveRecorded lets the driver advance the run, and records what its calls change.
func (a *attempt) driveRecorded(ctx context.Context, g *gate.Gate, state *journal.State) (loop.Stop, error) {
	a.host.closeCutOffCall(ctx, state)
	if err := a.host.tellOfUndoing(ctx, g.Owner, state); err != nil {
		return loop.Stop{}, err
	}
	recorder := a.host.changesOf(state).Recorder()
	g.Watch = recorder.Begin
	stop, err := a.driver.Advance(ctx, g, state)
	recorder.Close()
	a.allOnBranch = a.host.commitAtStop(ctx, a.checkout, state)
	unrecorded := a.host.recordFiles(ctx, g.Owner, state, journal.EventFiles)
	return stop, cmp.Or(err, unrecorded)
}

// recordFiles appends an event of this type if the counts of the run's changes are no longer those that it has recorded.
func (h *Host) recordFiles(ctx context.Context, owner *journal.Owner, state *journal.State, as journal.EventType) error {
	ctx = context.WithoutCancel(ctx)
	log := h.changesOf(state)
	if !log.Exists() {
		return nil // It has changed nothing, or did so on another machine.
	}
	files, unread := log.Files()
	if state.Branch != "" && len(files) > 0 {
		files = h.onBranch(ctx, state, files)
	}
	counts := countFiles(files)
	if unread != nil || counts == state.Files {
		return nil
	}
	return owner.Append(ctx, journal.Event{Type: as, Files: counts})
}

func countFiles(files []changes.File) (counts journal.FileCounts) {
	for _, file := range files {
		switch {
		case file.Undone:
		case file.Change == changes.Added:
			counts.Added++
		case file.Change == changes.Deleted:
			counts.Deleted++
		default:
			counts.Modified++
		}
	}
	return counts
}

// tellOfUndoing tells the model, once, of each undo of a run in its conversation.
func (h *Host) tellOfUndoing(ctx context.Context, owner *journal.Owner, state *journal.State) error {
	runs := append(slices.Clone(state.Earlier()), state)
	for i, run := range runs {
		files, _ := h.changesOf(run).Files() // A log that cannot be read cannot have been undone.
		note := undoNote(run.ID, files)
		if note == "" || slices.ContainsFunc(runs[i:], func(later *journal.State) bool { return later.WasTold(note) }) {
			continue
		}
		if err := owner.Append(ctx, journal.Event{Type: journal.EventNote, Text: h.Secrets().Redact(note)}); err != nil {
			return err
		}
	}
	return nil
}

// undoNote returns "" if none of the files is undone.
func undoNote(run string, files []changes.File) string {
	const maxListed = 30
	var names []string
	for _, file := range files {
		if file.Undone {
			names = append(names, strconv.Quote(file.File))
		}
	}
	if len(names) == 0 {
		return ""
	}
	list := excerpt.List(names, maxListed)
	return fmt.Sprintf("%syour changes to %s (run %s). Read a file again before you rely on it.", journal.UndoNote, list, run)
}

// Diff returns what the run that id, or a prefix of it, names has changed in the project.
func (h *Host) Diff(ctx context.Context, prefix string) (changes.Report, error) {
	j, id, err := h.find(ctx, prefix)
	if err != nil {
		return changes.Report{}, err
	}
	state, _, err := j.Load(ctx, id)
	if err != nil {
		return changes.Report{}, err
	}
	if state.Kind == journal.KindDelegated {
		return changes.Report{}, errDelegated(&state.Record, "its changes are kept with those of its whole tree", "diff")
	}
	log := h.changesOf(state)
	if state.Live || !log.HasOpenCall() {
		return log.Report()
	}
	owner, _, err := h.claim(ctx, id)
	if err != nil {
		return changes.Report{}, err
	}
	defer owner.Release()
	if err := log.Recover(ctx); err != nil {
		return changes.Report{}, err
	}
	return log.Report()
}

// Undo takes back what a run has changed.
func (h *Host) Undo(ctx context.Context, prefix string, options changes.UndoOptions) (changes.Undone, error) {
	owner, state, err := h.claim(ctx, prefix)
	if err != nil {
		return changes.Undone{}, err
	}
	defer owner.Release()
	if state.Kind == journal.KindDelegated {
		return changes.Undone{}, errDelegated(&state.Record, "its changes are kept with those of its whole tree", "undo")
	}
	if state.Kind == journal.KindServed {
		return changes.Undone{}, resources.CodeUsage.Errorf("run %s records calls from outside, whose changes are not kept", state.ID).
			WithHint("`agt agent history` lists the runs")
	}
	log := h.changesOf(state)
	if files, err := log.Files(); err == nil && len(files) == 0 && !log.HasOpenCall() {
		return log.Undo(ctx, options) // With nothing to undo, it needs no checkout.
	}
	_, checkout, err := h.enter(ctx, state)
	if err != nil {
		return changes.Undone{}, err
	}
	if checkout != nil {
		defer checkout.Close(context.WithoutCancel(ctx))
	}
	// Edits that are already in the checkout are no part of the undo.
	if err := h.commit(ctx, checkout, commitMessage(state)); err != nil {
		return changes.Undone{}, err
	}
	undone, err := log.Undo(ctx, options)
	if err != nil {
		return undone, err
	}
	return undone, h.commit(ctx, checkout, "Undo changes of run "+state.ID)
}
