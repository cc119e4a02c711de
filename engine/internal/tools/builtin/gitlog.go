package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

const (
	defaultCommits = 20
	// commitBytes is what a commit takes in JSON, beyond its author and message.
	commitBytes = 160
)

func (h Host) gitLogTool() tool.Tool {
	return tool.Tool{
		Name:           "git.log",
		Traits:         resources.Traits{ReadsFiles: true},
		Implementation: "builtin.git_log",
		Description:    "List commits, newest first: hash, date, author and subject. With limit 1, the whole message.",
		InputSchema: object("", `"rev":{"type":"string","description":"Start at this revision in place of HEAD; or a range, as in main..HEAD"},
"path":{"type":"string","description":"Only the commits that changed this file or folder"},
"limit":{"type":"integer","minimum":1,"description":"20 unless given"}`),
		Needs:    needs(resources.ReadOnly),
		Enforces: []string{"paths"},
		Run:      typed(h.gitLog),
	}
}

type gitLogArgs struct {
	gitArgs
	Limit whole `json:"limit"`
}

type loggedCommit struct {
	Hash    string `json:"hash"`
	Date    string `json:"date"`
	Author  string `json:"author"`
	Subject string `json:"subject"`
	Body    string `json:"body,omitempty"`
}

type commitLog struct {
	Commits   []loggedCommit `json:"commits"`
	Truncated bool           `json:"truncated,omitempty"`
	// next is the hash of the first commit that is left out.
	next string
}

func (h Host) gitLog(ctx context.Context, call tool.Call, in gitLogArgs) (tool.Result, error) {
	g, err := h.openGit(ctx, call)
	if err != nil {
		return tool.Result{}, err
	}
	defer g.close()
	pathspecs, err := g.logPathspecs(in.Path)
	if err != nil {
		return tool.Result{}, err
	}
	revisions, err := g.logRange(ctx, in.Rev)
	if in.Rev == "" && resources.CodeOf(err) == resources.CodeNotFound {
		return result("Nothing is committed yet.\n", commitLog{Commits: []loggedCommit{}})
	} else if err != nil {
		return tool.Result{}, err
	}
	limit := min(cmp.Or(int(in.Limit), defaultCommits), budget(call)/commitBytes+1)
	format := "--format=%H%x00%aI%x00%an%x00%s%x00"
	if in.Limit == 1 {
		format += "%b"
	}
	command := []string{
		"log", "-z", format, "--max-count=" + strconv.Itoa(limit+1), "--encoding=UTF-8",
		"--no-show-signature", "--no-follow", "--no-notes", "--no-color", revisions, "--",
	}
	out, err := g.run(ctx, maxListBytes, append(command, pathspecs...)...)
	if err != nil && !errors.Is(err, errFull) {
		return tool.Result{}, err
	}
	log := parseLog(h.shown(strings.ToValidUTF8(out, "?")), limit, roomFor(call, 0, 0))
	log.Truncated = log.Truncated || err != nil
	return result(log.text(), log)
}

// logPathspecs returns what keeps a log to the path asked for, the binding's paths and the project's folder.
func (g *git) logPathspecs(name string) ([]string, error) {
	file, err := g.relative(name)
	allowed := g.call.Restrictions.Paths
	switch {
	case err != nil:
		return nil, err
	case file != ".":
		file, err = g.resolve(name, g.unreadable)
		return []string{file}, err
	case len(allowed) == 0 && g.dir == g.repo.Top:
		return nil, nil
	case len(allowed) == 0:
		return []string{"."}, nil
	}
	g.program.AllowGlobs()
	var pathspecs []string
	for _, pattern := range allowed {
		pathspecs = append(pathspecs, ":(glob)"+path.Clean(pattern))
	}
	return pathspecs, nil
}

// logRange spells a revision or a range with hashes.
func (g *git) logRange(ctx context.Context, rev string) (string, error) {
	from, to, isRange := strings.Cut(rev, "..")
	from, err := g.commit(ctx, cmp.Or(from, "HEAD"))
	if err != nil || !isRange {
		return from, err
	}
	dots := ".."
	if rest, ok := strings.CutPrefix(to, "."); ok {
		dots = "..."
		to = rest
	}
	to, err = g.commit(ctx, cmp.Or(to, "HEAD"))
	return from + dots + to, err
}

// parseLog reads as many commits as are wanted and fit. Each has five fields that end in NUL.
func parseLog(out string, limit int, space room) commitLog {
	const fields = 5
	log := commitLog{Commits: []loggedCommit{}}
	for rest := strings.Split(out, "\x00"); len(rest) > fields; rest = rest[fields:] {
		c := loggedCommit{
			Hash:    rest[0],
			Date:    rest[1],
			Author:  linePart(rest[2], 0, maxQuotedLineBytes),
			Subject: linePart(rest[3], 0, maxQuotedLineBytes),
			Body:    linePart(strings.TrimSpace(rest[4]), 0, space.bytes/2),
		}
		space.bytes -= space.cost(c.Author+c.Subject+c.Body) + commitBytes
		if len(log.Commits) == limit || space.bytes < 0 && len(log.Commits) > 0 {
			log.Truncated = true
			log.next = c.Hash
			break
		}
		log.Commits = append(log.Commits, c)
	}
	return log
}

func (l commitLog) text() string {
	var out strings.Builder
	for _, c := range l.Commits {
		fmt.Fprintf(&out, "%.10s %.10s %s: %s\n", c.Hash, c.Date, printable(c.Author), printable(c.Subject))
		if c.Body != "" {
			out.WriteString("\n" + c.Body + "\n")
		}
	}
	if l.next != "" {
		fmt.Fprintf(&out, "[there are more, from %.10s on; raise limit, or narrow it with rev or path]\n", l.next)
	}
	return cmp.Or(out.String(), "No commits.\n")
}
