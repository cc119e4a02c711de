package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
)

const beyondUndo = "Undo does not cover what commands did to files that git ignores, to git itself, or outside the project."

type agentDiffCmd struct {
	runArg
	Stat bool `help:"Only list the files."`
}

func (c agentDiffCmd) Run(a *app, e *engine.Engine) error {
	diff, err := e.Runs().Diff(a.ctx, c.ID)
	if err != nil {
		return err
	}
	return a.print(diff, func(p *render.Printer) {
		switch {
		case len(diff.Changes) == 0:
			a.err.Line("No change to the project's files is recorded for this run.")
			a.hintAtEarlierChanges(e, c.ID, "diff")
		case c.Stat:
			printChangedFiles(p, diff.Changes)
		default:
			// The list goes to stderr, so that stdout is a patch.
			printChangedFiles(a.err, diff.Changes)
			p.Diff(diff.Diff)
		}
	})
}

func printChangedFiles(p *render.Printer, files []engine.ChangedFile) {
	for _, file := range files {
		mark := changeMark(p, file.Change)
		switch {
		case file.Undone:
			p.Line("%s %s %s", mark, file.File, p.Dim("(undone)"))
		case file.Doubtful:
			p.Line("%s %s %s", mark, file.File, p.Yellow("(changed after the run was cut off, perhaps not by the run)"))
		default:
			p.Line("%s %s", mark, file.File)
		}
	}
}

type agentUndoCmd struct {
	runArg
	Paths []string `arg:"" optional:"" name:"path" help:"Take back only these files and folders."`
	Force bool     `help:"Also replace files that have changed since. They go to the trash."`
}

func (c agentUndoCmd) Run(a *app, e *engine.Engine) error {
	undone, err := c.undo(a, e)
	if err != nil {
		return err
	}
	return a.print(undone, func(p *render.Printer) {
		printUndone(p, undone)
		if len(undone.Changes) == 0 {
			a.hintAtEarlierChanges(e, c.ID, "undo")
		}
	})
}

// undo takes the paths to be relative to the folder that the person is in.
func (c agentUndoCmd) undo(a *app, e *engine.Engine) (engine.Undone, error) {
	dir, err := a.realDir()
	if err != nil {
		return engine.Undone{}, err
	}
	options := engine.UndoOptions{Force: c.Force}
	for _, path := range c.Paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		options.Paths = append(options.Paths, path)
	}
	return e.Runs().Undo(a.ctx, c.ID, options)
}

// hintAtEarlierChanges names the run that a person probably meant, since a conversation's last message often changes nothing.
// The command has done its work by now, so an error here only costs the hint.
func (a *app) hintAtEarlierChanges(e *engine.Engine, id, verb string) {
	conversation, _ := e.Runs().Conversation(a.ctx, id)
	var earlier []*engine.Run
	for _, exchange := range conversation[:max(len(conversation)-1, 0)] {
		earlier = append(earlier, exchange.Run)
	}
	meant, _, err := a.standingChanges(e, earlier)
	if meant != "" && err == nil {
		a.err.Hint(fmt.Sprintf("an earlier message of this conversation changed files: `agt agent %s %s`", verb, render.Short(meant)))
	}
}

func printUndone(p *render.Printer, undone engine.Undone) {
	if len(undone.Changes) == 0 {
		p.Line("There is nothing to undo: no recorded change of this run still stands.")
		return
	}
	for _, file := range undone.Changes {
		if file.Change == "added" {
			p.Line("%s %s", p.Red("removed "), file.File)
		} else {
			p.Line("%s %s", p.Green("restored"), file.File)
		}
	}
	if undone.Trash != "" {
		p.Line("A copy of what was undone is in %s", undone.Trash)
	}
	p.Wrapped("", p.Dim(beyondUndo))
}

// printFileCounts writes a line on what a run changed, if it changed anything. more says how to see it.
func printFileCounts(p *render.Printer, run *engine.Run, more string) {
	var parts []string
	add := func(n int, change string) {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", change))
		}
	}
	add(run.Files.Modified, "modified")
	add(run.Files.Added, "added")
	add(run.Files.Deleted, "deleted")
	where := ""
	if run.Branch != "" {
		where = " on branch " + run.Branch
	}
	if total := run.Files.Modified + run.Files.Added + run.Files.Deleted; total > 0 {
		p.Line("changed %s%s (%s) %s", render.Count(total, "file"), where, strings.Join(parts, ", "), p.Dim("· "+more))
	} else if where != "" {
		p.Line("changed no file%s", where)
	}
}

// standingChanges finds the last of the runs whose changes have not all been undone. Its id is "" if there is none.
func (a *app) standingChanges(e *engine.Engine, runs []*engine.Run) (id string, diff engine.RunDiff, err error) {
	for _, run := range slices.Backward(runs) {
		diff, err := e.Runs().Diff(a.ctx, run.ID)
		if err != nil || slices.ContainsFunc(diff.Changes, func(file engine.ChangedFile) bool { return !file.Undone }) {
			return run.ID, diff, err
		}
	}
	return "", engine.RunDiff{}, nil
}
