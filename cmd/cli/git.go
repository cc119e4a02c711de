package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/layering/history"
	"github.com/agt/agt/resources"
)

// changeMark colours "added", "modified" and the like.
func changeMark(p *render.Printer, change string) render.Text {
	switch change {
	case "added":
		return p.Green(change)
	case "deleted", "removed":
		return p.Red(change)
	}
	return p.Yellow(change)
}

// remarks returns the note that is shown beside a change, if it needs one.
func remarks(p *render.Printer, change history.Change) render.Text {
	switch {
	case change.Staged:
		return p.Yellow("only staged: the file on disk is as committed")
	case change.Invalid:
		return p.Red("invalid")
	case change.Ignored:
		return p.Yellow("ignored by git")
	case change.Cosmetic:
		return p.Dim("cosmetic: its meaning is unchanged")
	}
	return ""
}

func printChanges(p *render.Printer, changes []history.Change) {
	table := p.Table()
	for _, change := range changes {
		table.Row(render.Sprintf("  %s", changeMark(p, change.Change)), p.Bold(change.ID), p.Dim(change.File), remarks(p, change))
	}
	table.Flush()
}

type statusCmd struct{}

func (statusCmd) Run(a *app, e *engine.Engine) error {
	changes, err := e.History().Status(a.ctx)
	noProject := a.expectProject(e, false)
	if err := cmp.Or(err, noProject); err != nil {
		return err
	}
	result := struct {
		Changes []history.Change `json:"changes"`
		// Invalid lists every invalid resource, changed or not.
		Invalid []resources.ID `json:"invalid"`
	}{append([]history.Change{}, changes...), []resources.ID{}}
	for _, entry := range e.Snapshot().Entries {
		if !entry.Valid {
			result.Invalid = append(result.Invalid, entry.ID)
		}
	}
	defer a.warnOfPrograms(e)
	return a.print(result, func(p *render.Printer) {
		if len(changes) == 0 {
			p.Line("Every resource is as committed.")
		}
		printChanges(p, changes)
		for _, id := range result.Invalid {
			if !slices.ContainsFunc(changes, func(c history.Change) bool { return c.ID == id }) {
				p.Line("  %s is unchanged, but %s", p.Bold(id), p.Red("invalid"))
			}
		}
		if len(result.Invalid) > 0 {
			a.err.Hint("`agt validate` says why")
		}
	})
}

// warnOfPrograms warns of uncommitted files that a resource's command runs. `agt commit` does not commit those.
func (a *app) warnOfPrograms(e *engine.Engine) {
	files, _ := e.History().Programs(a.ctx) // The command itself has already reported any error from git.
	if len(files) > 0 {
		a.warn("a resource's command names " + join(files) + ", which you have yet to commit with git")
	}
}

// warnOfStaged names the changes that `git commit` would commit, though the files on disk do not show them.
func (a *app) warnOfStaged(e *engine.Engine) {
	changes, _ := e.History().Status(a.ctx) // The command itself has already reported any error from git.
	for _, change := range changes {
		if change.Staged {
			a.warn(change.String() + " has a change that is only staged, and is not counted here: `agt diff` shows it")
		}
	}
}

type commitCmd struct {
	Message string `short:"m" required:"" placeholder:"TEXT" help:"The commit message."`
}

func (c commitCmd) Run(a *app, e *engine.Engine) error {
	commit, err := e.History().Commit(a.ctx, c.Message)
	if err != nil {
		return err
	}
	defer a.warnOfPrograms(e)
	// Show the warnings about what was committed, such as a literal credential, before it is pushed.
	warnings := slices.DeleteFunc(e.Resources().Validate(), func(d resources.Diagnostic) bool {
		return !slices.ContainsFunc(commit.Changes, func(c history.Change) bool { return c.ID == d.Resource })
	})
	defer a.err.Diagnostics(warnings)
	return a.print(commit, func(p *render.Printer) {
		p.Line("%s %s", p.Yellow(render.Short(commit.Hash)), commit.Subject)
		printChanges(p, commit.Changes)
	})
}

// resourceID parses KIND/NAME. A server's category may be left out if no other server has its name.
// The resource need not exist, since it may be in git or in the trash.
func resourceID(e *engine.Engine, text string) (resources.ID, error) {
	kind, name, _ := strings.Cut(text, "/")
	id := resources.ID{Kind: resources.Kind(kind), Name: strings.TrimPrefix(name, resources.DefaultCategory+"/")}
	if kinds := resources.KindNames(); !slices.Contains(kinds, kind) {
		return id, usage("%q does not begin with a kind, as in agent/reviewer; the kinds are %s", text, join(kinds))
	}
	if entry, err := e.Snapshot().Find(id.Kind, name); err == nil {
		return entry.ID, nil
	}
	return id, nil
}

type logCmd struct {
	Resource string `arg:"" optional:"" help:"Only the commits that changed this KIND/NAME, or this KIND."`
	Limit    uint   `short:"n" default:"20" placeholder:"N" help:"Show at most N commits; 0 shows all."`
}

func (c logCmd) Run(a *app, e *engine.Engine) error {
	var match func(resources.ID) bool
	if c.Resource != "" {
		wanted, err := resourceID(e, c.Resource)
		if err != nil {
			return err
		}
		match = func(id resources.ID) bool { return id == wanted || wanted.Name == "" && id.Kind == wanted.Kind }
	}
	commits, err := e.History().Log(a.ctx, match, int(c.Limit))
	if err != nil {
		return err
	}
	return a.print(map[string][]history.Commit{"commits": append([]history.Commit{}, commits...)}, func(p *render.Printer) {
		if len(commits) == 0 {
			a.err.Line("No commit has changed that.")
		}
		for _, commit := range commits {
			byline := fmt.Sprintf("(%s, %s)", commit.Author, commit.Date.Format(time.DateOnly))
			p.Line("%s %s %s", p.Yellow(render.Short(commit.Hash)), commit.Subject, p.Dim(byline))
			printChanges(p, commit.Changes)
		}
	})
}

type restoreCmd struct {
	Resource string `arg:"" help:"KIND/NAME, such as agent/reviewer."`
	From     string `placeholder:"REV" help:"A revision, or trash. By default the current commit, or the trash for what that does not have."`
}

func (c restoreCmd) Run(a *app, e *engine.Engine) error {
	id, err := resourceID(e, c.Resource)
	if err != nil {
		return err
	}
	if id.Kind == resources.KindConfig && id.Name == "" {
		id.Name = "config"
	}
	restored, err := e.History().Restore(a.ctx, id, c.From)
	if err != nil {
		return err
	}
	return a.print(restored, func(p *render.Printer) {
		if len(restored.Files) == 0 {
			p.Line("%s is already as in %s.", id, render.Short(restored.From))
			return
		}
		p.Line("Restored %s from %s.", p.Bold(id), render.Short(restored.From))
		if restored.Trashed {
			a.err.Hint(fmt.Sprintf("what it replaced is in the trash: `agt restore %s --from trash` brings it back", id))
		}
		a.err.Diagnostics(e.Snapshot().Problems(id))
	})
}
