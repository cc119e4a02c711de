package builtin

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agt/agt/engine/internal/grep"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

const (
	defaultMatches = 100
	searchTimeout  = 30 * time.Second
	maxSearchers   = 8
	// Files are searched a batch at a time, so that a search with enough matches stops early.
	searchBatch = 256
	// foundLineBytes is what a line takes in JSON, beyond its path and text.
	foundLineBytes = len(`{"path":"","line":1000000,"text":""},`)
)

func (h Host) searchTool() tool.Tool {
	return tool.Tool{
		Name:           "workspace.search",
		Traits:         resources.Traits{ReadsFiles: true},
		Implementation: "builtin.scoped_file_search",
		Description:    "Find the lines that hold a text in the project's files as they are now, as grep does. Leaves out what git ignores.",
		InputSchema: object(`"query"`, `"query":{"type":"string","minLength":1,"maxLength":2000,"description":"The exact text, within one line"},
"regex":{"type":"boolean","description":"Read query as a regular expression, in RE2's syntax"},
"ignore_case":{"type":"boolean"},
"path":{"type":"string","description":"Only this folder or file"},`+globProperty+`,
"context":{"type":"integer","minimum":0,"maximum":50,"description":"Lines to show before and after each match"},
"limit":{"type":"integer","minimum":1,"description":"The most matches to return; 100 unless given"}`),
		Needs: needs(resources.ReadOnly),
		Run:   typed(h.searchFiles),
	}
}

type grepArgs struct {
	Query      string `json:"query"`
	Regex      bool   `json:"regex"`
	IgnoreCase bool   `json:"ignore_case"`
	Path       string `json:"path"`
	Glob       string `json:"glob"`
	Context    whole  `json:"context"`
	Limit      whole  `json:"limit"`
}

func (in grepArgs) compile() (*grep.Pattern, error) {
	pattern, err := grep.Compile(in.Query, grep.Options{Regex: in.Regex, IgnoreCase: in.IgnoreCase})
	switch {
	case err == nil:
		return pattern, nil
	case in.Regex:
		return nil, resources.CodeInvalidArguments.Errorf(
			"the query cannot be used: %v. Write RE2, which has no lookaround or backreferences, or leave out regex to find plain text", err)
	}
	return nil, resources.CodeInvalidArguments.Errorf("the query cannot be used: %v. Search for one line, and ask for context", err)
}

// foundLine is a line that matches, or one near it.
type foundLine struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Text    string `json:"text"`
	isMatch bool
}

// findings are a search's result.
type findings struct {
	Matches   []foundLine `json:"matches"`
	Context   []foundLine `json:"context,omitempty"`
	Truncated bool        `json:"truncated,omitempty"`
	TimedOut  bool        `json:"timed_out,omitempty"`
	Searched  int         `json:"files_searched"`
	// Skipped counts the files that were not searched, by the reason.
	Skipped map[skipReason]int `json:"files_skipped,omitempty"`

	// lines holds the matches and their context, in order.
	lines []foundLine
	limit int
	space room
}

func (h Host) searchFiles(ctx context.Context, call tool.Call, in grepArgs) (tool.Result, error) {
	pattern, err := in.compile()
	if err != nil {
		return tool.Result{}, err
	}
	w, err := h.open(call)
	if err != nil {
		return tool.Result{}, err
	}
	defer w.close()
	start, isFolder, err := w.start(in.Path)
	if err != nil {
		return tool.Result{}, err
	}
	wanted, err := w.globFilter(in.Glob, start)
	if err != nil {
		return tool.Result{}, err
	}

	limited, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	found := &findings{
		Matches: []foundLine{},
		Skipped: map[skipReason]int{},
		limit:   cmp.Or(int(in.Limit), defaultMatches),
		space:   roomFor(call, 0, 0),
	}
	searchers := make([]*searcher, min(runtime.GOMAXPROCS(0), maxSearchers))
	for i := range searchers {
		searchers[i] = &searcher{w: w, scanner: pattern.NewScanner(limited), context: int(in.Context), maxBytes: found.space.bytes}
		defer searchers[i].reader.close()
	}
	if isFolder {
		found.inFolder(limited, searchers, start, wanted)
	} else {
		_, text, err := w.loadText(in.Path, start)
		if err != nil {
			return tool.Result{}, err
		}
		found.add(fileFindings{lines: searchers[0].matches(start, h.shown(text, in.Path, start))})
	}
	if ctx.Err() != nil {
		return tool.Result{}, context.Cause(ctx)
	}
	found.TimedOut = limited.Err() != nil
	return result(found.text(call.ForModel, in)+found.notes(in), found)
}

func (f *findings) inFolder(ctx context.Context, searchers []*searcher, folder string, wanted func(string) bool) {
	var batch []string
	for e := range searchers[0].w.walk(ctx, folder, 0) {
		if e.kind.IsRegular() && wanted(e.file) {
			batch = append(batch, e.file)
		}
		if len(batch) == searchBatch {
			f.inFiles(ctx, searchers, batch)
			batch = nil
		}
		if f.Truncated {
			return
		}
	}
	f.inFiles(ctx, searchers, batch)
}

// inFiles shares files out among the searchers, and adds what they find in the files' order.
func (f *findings) inFiles(ctx context.Context, searchers []*searcher, files []string) {
	results := make([]fileFindings, len(files))
	var taken atomic.Int64
	var running sync.WaitGroup
	for _, s := range searchers {
		running.Go(func() {
			for ctx.Err() == nil {
				i := int(taken.Add(1)) - 1
				if i >= len(files) {
					return
				}
				results[i] = s.search(files[i])
			}
		})
	}
	running.Wait()
	for _, r := range results[:min(int(taken.Load()), len(files))] {
		if !f.Truncated {
			f.add(r)
		}
	}
}

// add takes a file's lines for as long as there is room.
func (f *findings) add(file fileFindings) {
	if file.skipped != "" {
		f.Skipped[file.skipped]++
		return
	}
	f.Searched++
	for _, group := range file.lines {
		for _, line := range group {
			f.space.bytes -= f.space.cost(line.Path+line.Text) + foundLineBytes
		}
		if f.space.bytes < 0 || len(f.Matches) == f.limit {
			f.Truncated = true
			return
		}
		f.lines = append(f.lines, group...)
		for _, line := range group {
			if line.isMatch {
				f.Matches = append(f.Matches, line)
			} else {
				f.Context = append(f.Context, line)
			}
		}
	}
}

// text lays the lines out as grep does. For a model, each path is given once, above its lines.
func (f *findings) text(forModel bool, in grepArgs) string {
	var out strings.Builder
	var previous foundLine
	for _, line := range f.lines {
		separator := "-"
		if line.isMatch {
			separator = ":"
		}
		switch {
		case forModel && line.Path != previous.Path:
			out.WriteString(printable(line.Path) + "\n")
		case in.Context > 0 && line.Path == previous.Path && line.Line > previous.Line+1:
			out.WriteString("--\n")
		}
		if !forModel {
			out.WriteString(printable(line.Path) + separator)
		}
		fmt.Fprintf(&out, "%d%s%s\n", line.Line, separator, line.Text)
		previous = line
	}
	return out.String()
}

// notes say what the result leaves out, and how to get it.
func (f *findings) notes(in grepArgs) string {
	var out strings.Builder
	const narrow = "narrow it with path, glob or a more exact query"
	switch {
	case f.Truncated && f.space.bytes >= 0:
		fmt.Fprintf(&out, "[truncated after %d matches; %s, or raise limit]\n", len(f.Matches), narrow)
	case f.Truncated && in.Context > 0:
		fmt.Fprintf(&out, "[truncated after %d matches; %s, or ask for less context]\n", len(f.Matches), narrow)
	case f.Truncated:
		fmt.Fprintf(&out, "[truncated after %d matches; %s]\n", len(f.Matches), narrow)
	case f.TimedOut:
		fmt.Fprintf(&out, "[stopped after %v and %s; %s]\n", searchTimeout, count(f.Searched, "file"), narrow)
	case len(f.Matches) == 0:
		fmt.Fprintf(&out, "No matches in %s. What git ignores is left out.\n", count(f.Searched, "file"))
		if !in.Regex && (strings.ContainsAny(in.Query, `|\^$`) || strings.Contains(in.Query, ".*")) {
			out.WriteString("[the query was read as plain text; for a regular expression, set regex]\n")
		}
	}
	var skipped []string
	for reason, n := range f.Skipped {
		// Binary files are in most projects, and matter only when nothing else was found.
		if reason != skippedBinary || len(f.Matches) == 0 {
			skipped = append(skipped, fmt.Sprintf("%d %s", n, strings.ReplaceAll(string(reason), "_", " ")))
		}
	}
	if len(skipped) > 0 {
		slices.Sort(skipped)
		fmt.Fprintf(&out, "[files not searched: %s]\n", strings.Join(skipped, ", "))
	}
	return out.String()
}
