package builtin

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/agt/agt/index"
)

// noResults is what a model reads of a search that found nothing. The extractive model knows it by its start.
const noResults = "No passage matches. Try fewer or other words.\n"

const (
	// maxSnippetBytes bounds a snippet that has grown, by masks or by further lines.
	maxSnippetBytes = 1 << 10
	// A snippet is given further lines until it is textPerHeading times as long as
	// its heading: the path, and about headingBytes more.
	textPerHeading = 8
	headingBytes   = 24
)

// passages returns a search's results as a model reads them, in at most limit
// bytes unless the first is larger. The extractive model parses this:
//
//	PATH:FIRST-LAST[ (in FIRST-LAST)][ symbol=NAME][ id=ID][ at LOCATION]
//	the lines from FIRST to LAST
//	a blank line
//
// The path of a file in the project is from the project's root, so that the file tools take it too.
// The second range is the whole passage, where the lines are only a part of it.
// The symbol is the function or type that the lines are in, unless they name it.
// The id is there when get would not find the document by its path.
func (h Host) passages(ctx context.Context, results []index.Result, limit int) string {
	if len(results) == 0 {
		return noResults
	}
	projectFile := h.projectFiles()
	var out strings.Builder
	for i, r := range results {
		lengthen(&r, h.maskSnippet(ctx, &r))
		last := r.SnippetLine + strings.Count(r.Snippet, "\n")
		name := printable(cmp.Or(projectFile(r.SourceURL), r.SourceID))
		heading := fmt.Sprintf("%s:%d-%d", name, r.SnippetLine, last)
		if r.StartLine < r.SnippetLine || r.EndLine > last {
			heading += fmt.Sprintf(" (in %d-%d)", r.StartLine, r.EndLine)
		}
		if !strings.Contains(r.Snippet, r.Symbol) {
			heading += " symbol=" + printable(r.Symbol)
		}
		if byPath, err := h.FindDocument(ctx, name, nil); err != nil || byPath.ID != r.ID {
			heading += " id=" + r.ID
		}
		if r.Location != "" {
			heading += " at " + r.Location
		}
		passage := heading + "\n" + r.Snippet + "\n\n"
		if i > 0 && out.Len()+len(passage) > limit {
			fmt.Fprintf(&out, "[left out: the %d weakest results]\n", len(results)-i)
			break
		}
		out.WriteString(passage)
	}
	return out.String()
}

// lengthen adds lines of the passage to a snippet that would say little for the cost of its heading.
func lengthen(r *index.Result, document string) {
	wanted := textPerHeading * (len(r.SourceID) + headingBytes)
	first := r.SnippetLine - r.StartLine
	last := first + strings.Count(r.Snippet, "\n")
	lines := strings.SplitN(fromLine(document, r.StartLine), "\n", r.EndLine-r.StartLine+2)
	lines = lines[:min(len(lines), r.EndLine-r.StartLine+1)]
	text := func(first, last int) string { return strings.Join(lines[first:last+1], "\n") }
	if last >= len(lines) || len(text(first, last)) > maxSnippetBytes {
		return
	}
	for len(text(first, last)) < wanted && last+1 < len(lines) && len(text(first, last+1)) <= maxSnippetBytes {
		last++
	}
	for len(text(first, last)) < wanted && first > 0 && len(text(first-1, last)) <= maxSnippetBytes {
		first--
	}
	if longer := strings.TrimRight(text(first, last), " \t\n"); strings.Contains(longer, r.Snippet) {
		r.Snippet = longer
		r.SnippetLine = r.StartLine + first
	}
}

// maskSnippet masks a snippet as its whole document is masked, and returns that
// document. A snippet may hold too little of a credential, or of its name, to tell it by.
func (h Host) maskSnippet(ctx context.Context, r *index.Result) string {
	document, err := h.Knowledge.Get(ctx, r.ID, []string{r.Source})
	if err != nil { // a sync has just removed it
		r.Snippet = h.shown(r.Snippet, r.SourceID, r.SourceURL)
		return ""
	}
	shown := h.shownDocument(document)
	if shown == document.Body {
		return shown
	}
	lines := fromLine(shown, r.SnippetLine)
	lines = strings.TrimSuffix(lines, fromLine(lines, countLines(r.Snippet)+1))
	if !strings.Contains(lines, r.Snippet) {
		r.Snippet = strings.TrimRight(firstBytes(lines, maxSnippetBytes), "\n")
	}
	return shown
}

// shownDocument goes by the document's address too, as a source may be rooted inside a folder of settings.
func (h Host) shownDocument(document index.Document) string {
	return h.shown(document.Body, document.SourceID, document.SourceURL)
}
