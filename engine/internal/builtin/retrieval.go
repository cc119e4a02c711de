package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/index"
	"github.com/agt/agt/resources"
)

func (h Host) retrievalTools() []tool.Tool {
	config := object("", `"source":{"type":"string","minLength":1,"description":"The only source to use, such as filesystem:project"}`)
	return []tool.Tool{{
		Name:           "search",
		Implementation: "builtin.retrieval.search",
		Description:    "Search the indexed documents. Gives the best passages, each with its document's id, path and lines.",
		InputSchema: object(`"query"`, `"query":{"type":"string","minLength":1,"description":"Words, identifiers or a whole question"},
"limit":{"type":"integer","minimum":1,"maximum":1000,"description":"The most results to give"},
"mode":{"type":"string","enum":["keyword","semantic","hybrid"],"description":"How to rank; leave out for the best available"},
"source":{"type":"string","description":"Search only this source"},
"since":{"type":"string","description":"Search only documents changed since this date, as YYYY-MM-DD"}`),
		ConfigSchema: config, Needs: needs(resources.ReadOnly), Enforces: []string{"sources", "paths"},
		Run: typed(h.search),
	}, {
		Name:           "get",
		Implementation: "builtin.retrieval.get",
		Description:    "Read an indexed document, whole or a range of its lines.",
		InputSchema:    object(`"id"`, `"id":{"type":"string","minLength":1,"description":"A document's id or path, as search gives them"},`+lineProperties),
		ConfigSchema:   config, Needs: needs(resources.ReadOnly), Enforces: []string{"sources", "paths"},
		Run: typed(h.get),
	}, {
		Name:        "sources",
		Description: "List the indexed sources, with their size, age and health.",
		InputSchema: object("", ""),
		Needs:       needs(resources.ReadOnly),
		Run:         h.sources,
	}}
}

// reach returns the sources that a call may use; none stands for all. The
// binding's source, and then the one asked for, can only narrow them.
func reach(call tool.Call, asked string) ([]string, error) {
	c, err := configOf(call)
	sources := call.Restrictions.Sources
	for _, source := range []string{c.Source, asked} {
		if source == "" {
			continue
		}
		if len(sources) > 0 && !slices.Contains(sources, source) {
			return nil, failure("denied", "this tool reaches only %s", strings.Join(sources, ", "))
		}
		sources = []string{source}
	}
	return sources, err
}

// withinPaths returns the call's paths restriction, or nil if it has none. A
// document that is not a file of the project is within no paths.
func (h Host) withinPaths(call tool.Call) func(index.Document) bool {
	if len(call.Restrictions.Paths) == 0 {
		return nil
	}
	realRoot, _ := filepath.EvalSymlinks(h.Root)
	return func(document index.Document) bool {
		link, err := url.Parse(document.SourceURL)
		if err != nil || link.Scheme != "file" {
			return false
		}
		for _, root := range []string{h.Root, cmp.Or(realRoot, h.Root)} {
			if file, ok := strings.CutPrefix(link.Path, strings.TrimSuffix(path.Join("/", filepath.ToSlash(root)), "/")+"/"); ok {
				return permitted(call.Restrictions.Paths, file)
			}
		}
		return false
	}
}

type searchArgs struct {
	Query  string `json:"query"`
	Limit  whole  `json:"limit"`
	Mode   string `json:"mode"`
	Source string `json:"source"`
	Since  string `json:"since"`
}

func (h Host) search(ctx context.Context, call tool.Call, in searchArgs) (_ tool.Result, err error) {
	query := index.Query{Text: in.Query, Limit: int(in.Limit), Mode: in.Mode, Keep: h.withinPaths(call)}
	if query.Sources, err = reach(call, in.Source); err != nil {
		return tool.Result{}, err
	}
	if query.Since, err = parseDate(in.Since); err != nil {
		return tool.Result{}, failure("invalid_arguments", "since is %q, which is not a date such as 2026-01-31", in.Since)
	}
	var found struct {
		Results []index.Result `json:"results"`
		// Truncated says that the output bound left out the weakest results.
		Truncated bool `json:"truncated,omitempty"`
	}
	if found.Results, err = h.Knowledge.Search(ctx, query); errors.Is(err, index.ErrNoEmbeddings) {
		return tool.Result{}, failure("invalid_arguments", "%v", err)
	} else if err != nil {
		return tool.Result{}, err
	}
	for {
		result, err := tool.JSON(found)
		if err != nil || len(result.JSON) <= budget(call) || len(found.Results) <= 1 {
			return result, err
		}
		found.Results, found.Truncated = found.Results[:max(1, len(found.Results)*budget(call)/len(result.JSON))], true
	}
}

func parseDate(text string) (time.Time, error) {
	switch len(text) {
	case 0:
		return time.Time{}, nil
	case len(time.DateOnly):
		return time.Parse(time.DateOnly, text)
	}
	return time.Parse(time.RFC3339, text)
}

type getArgs struct {
	ID string `json:"id"`
	lineRange
}

func (h Host) get(ctx context.Context, call tool.Call, in getArgs) (tool.Result, error) {
	sources, err := reach(call, "")
	if err != nil {
		return tool.Result{}, err
	}
	document, err := h.Knowledge.Get(ctx, in.ID, sources)
	if within := h.withinPaths(call); errors.Is(err, index.ErrNotFound) || err == nil && within != nil && !within(document) {
		return tool.Result{}, failure("not_found", "no document %q among those that this tool reaches", in.ID)
	} else if err != nil {
		return tool.Result{}, err
	}
	const lineNumberBytes = 8
	heading := len(document.ID) + len(document.Title) + len(document.Source) + len(document.SourceID) + len(document.SourceURL)
	p, err := in.of(document.Body, budget(call)-heading, lineNumberBytes)
	if err != nil {
		return tool.Result{}, err
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s (lines %d-%d of %d)\n", document.SourceID, p.StartLine, p.EndLine, p.TotalLines)
	number := p.StartLine
	for line := range strings.Lines(p.text) {
		fmt.Fprintf(&text, "%d\t%s\n", number, strings.TrimRight(line, "\r\n"))
		number++
	}
	document.Body = p.text
	return result(text.String()+p.continuation(), struct {
		index.Document
		page
	}{document, p})
}

func (h Host) sources(ctx context.Context, _ tool.Call) (tool.Result, error) {
	sources, err := h.Knowledge.Sources(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	return tool.JSON(map[string][]index.SourceStatus{"sources": append([]index.SourceStatus{}, sources...)})
}
