package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

func (h Host) gitTools() []tool.Tool {
	return []tool.Tool{{
		Name:        "git.status",
		Description: "Show the branch and the files that are changed, staged or untracked, as git status --short does.",
		InputSchema: object("", `"rev":{"type":"string","description":"Also list the files changed by the commits since this revision"}`),
		Traits:      resources.Traits{ReadsFiles: true},
		Needs:       needs(resources.ReadOnly),
		Enforces:    []string{"paths"},
		Run:         typed(h.gitStatus),
	}, {
		Name:        "git.diff",
		Description: "Show the uncommitted changes to tracked files, staged or not, as a unified diff. Untracked files are not included.",
		InputSchema: object("", `"rev":{"type":"string","description":"Compare the files with this revision in place of HEAD; or compare two commits, as in main...HEAD or v1..v2"},
"path":{"type":"string","description":"Only this file or folder"}`),
		Traits:   resources.Traits{ReadsFiles: true},
		Needs:    needs(resources.ReadOnly),
		Enforces: []string{"paths"},
		Run:      typed(h.gitDiff),
	}, h.gitLogTool()}
}

type gitArgs struct {
	Rev  string `json:"rev"`
	Path string `json:"path"`
}

type change struct {
	// Status is git's own letters, such as " M" or "??".
	Status string `json:"status"`
	Path   string `json:"path"`
}

type gitStatus struct {
	Branch    string   `json:"branch"`
	Changes   []change `json:"changes"`
	Committed []change `json:"committed,omitempty"`
	// Withheld counts the files that the file tools would refuse.
	Withheld int `json:"withheld,omitempty"`
}

func (h Host) gitStatus(ctx context.Context, call tool.Call, in gitArgs) (tool.Result, error) {
	g, err := h.openGit(ctx, call)
	if err != nil {
		return tool.Result{}, err
	}
	defer g.close()
	entries, err := g.list(ctx, "status", "--porcelain=v1", "-z", "--branch", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty", "--", ".")
	if err != nil {
		return tool.Result{}, err
	}
	s := gitStatus{Changes: []change{}}
	for _, entry := range entries {
		if branch, ok := strings.CutPrefix(entry, "## "); ok {
			s.Branch = branch
		} else if file, err := filepath.Rel(g.dir, filepath.Join(g.repo.Top, entry[3:])); err == nil {
			s.Changes = append(s.Changes, change{entry[:2], filepath.ToSlash(file)})
		}
	}
	if in.Rev != "" {
		if !strings.Contains(in.Rev, "..") {
			in.Rev += "..."
		}
		command, err := g.comparison(ctx, in.Rev)
		if err == nil {
			s.Committed, err = g.changes(ctx, command, ".")
		}
		if err != nil {
			return tool.Result{}, err
		}
	}
	all := len(s.Changes) + len(s.Committed)
	s.Changes, s.Committed = g.visible(s.Changes), g.visible(s.Committed)
	s.Withheld = all - len(s.Changes) - len(s.Committed)
	text := "## " + s.Branch + "\n" + cmp.Or(short(s.Changes), "No uncommitted changes.\n")
	if in.Rev != "" {
		text += "## committed in " + in.Rev + "\n" + cmp.Or(short(s.Committed), "No changes.\n")
	}
	return result(text+withheldNote(s.Withheld), s)
}

func short(changes []change) string {
	var b strings.Builder
	for _, c := range changes {
		b.WriteString(c.Status + " " + printable(c.Path) + "\n")
	}
	return b.String()
}

func withheldNote(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf("[left out: %d that this tool may not read]\n", n)
}

// visible keeps the changes that may be shown. A file that became a folder
// goes too if the folder holds a refused file, as its name would select both.
func (g *git) visible(changes []change) []change {
	refused := map[string]bool{}
	for _, c := range changes {
		if !g.shows(c.Path) {
			for p := c.Path; p != "."; p = path.Dir(p) {
				refused[p] = true
			}
		}
	}
	return slices.DeleteFunc(changes, func(c change) bool { return refused[c.Path] })
}

// comparison returns the plumbing command that compares what rev names.
// Unlike git diff, plumbing never rewrites the index.
func (g *git) comparison(ctx context.Context, rev string) ([]string, error) {
	options := []string{"--relative", "--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=dirty", "--submodule=short"}
	from, to, isRange := strings.Cut(rev, "..")
	to, sinceFork := strings.CutPrefix(to, ".")
	from, err := g.commit(ctx, cmp.Or(from, "HEAD"))
	if err != nil && rev == "" { // nothing is committed yet
		from, err = g.word(ctx, "hash-object", "-t", "tree", "--stdin")
	}
	if err != nil || !isRange {
		return slices.Concat([]string{"diff-index"}, options, []string{from}), err
	}
	if to, err = g.commit(ctx, cmp.Or(to, "HEAD")); err == nil && sinceFork {
		from, err = g.word(ctx, "merge-base", from, to)
	}
	return slices.Concat([]string{"diff-tree", "-r"}, options, []string{from, to}), err
}

func (g *git) changes(ctx context.Context, command []string, within string) ([]change, error) {
	fields, err := g.list(ctx, slices.Concat(command, []string{"--name-status", "--no-renames", "-z", "--", within})...)
	var changes []change
	for i := 0; i+1 < len(fields); i += 2 {
		changes = append(changes, change{fields[i], fields[i+1]})
	}
	return changes, err
}

func (h Host) gitDiff(ctx context.Context, call tool.Call, in gitArgs) (tool.Result, error) {
	g, err := h.openGit(ctx, call)
	if err != nil {
		return tool.Result{}, err
	}
	defer g.close()
	within, err := g.relative(in.Path)
	if err != nil {
		return tool.Result{}, err
	}
	command, err := g.comparison(ctx, in.Rev)
	if err != nil {
		return tool.Result{}, err
	}
	changes, err := g.changes(ctx, command, within)
	if err != nil {
		return tool.Result{}, err
	}
	all := len(changes)
	changes = g.visible(changes)
	diff, err := g.patches(ctx, command, changes, budget(call))
	truncated := errors.Is(err, errFull)
	if truncated {
		// A part of a line may hold a part of a credential, which would not be masked.
		diff = diff[:strings.LastIndexByte(diff, '\n')+1]
	} else if err != nil {
		return tool.Result{}, err
	}
	diff = g.maskDiff(ctx, diff, changes)
	text := cmp.Or(diff, "No changes.\n")
	switch {
	case truncated && len(changes) == 1:
		text = diff + "[truncated; this file's diff is too long, so read the file for the rest]\n"
	case truncated:
		text = diff + "\n[truncated; ask for one file or folder with path]\n"
	case call.ForModel && all == 0 && in.Path != "":
		text += g.whyUnchanged(within)
	}
	return result(text+withheldNote(all-len(changes)), struct {
		Diff      string `json:"diff"`
		Truncated bool   `json:"truncated,omitempty"`
		Withheld  int    `json:"withheld,omitempty"`
	}{diff, truncated, all - len(changes)})
}

// whyUnchanged tells a model of the two ways in which a path has no diff without being as committed.
func (g *git) whyUnchanged(file string) string {
	file, err := g.resolve(file, g.unreadable)
	if err != nil {
		return ""
	}
	if _, err := g.root.Stat(file); err != nil {
		return fmt.Sprintf("[%v]\n", g.notFound(file, file))
	}
	return "[a diff leaves out the files that git does not track]\n"
}

// patches asks for the files by name, in batches that fit any command line.
func (g *git) patches(ctx context.Context, command []string, changes []change, limit int) (diff string, err error) {
	for batch := range slices.Chunk(changes, 100) {
		args := slices.Concat(command, []string{"--patch", "--abbrev", "--find-renames", "--"})
		for _, c := range batch {
			args = append(args, c.Path)
		}
		var patch string
		patch, err = g.run(ctx, limit-len(diff), args...)
		if diff += patch; err != nil {
			break
		}
	}
	return strings.ToValidUTF8(diff, "?"), err
}
