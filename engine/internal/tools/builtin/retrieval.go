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
		Traits:         resources.Traits{ReadsSources: true},
		Implementation: "builtin.retrieval.search",
		Description:    "Search the indexed documents. Gives the best passages, each under its document's path and lines.",
		InputSchema: object(`"query"`, `"query":{"type":"string","minLength":1,"description":"Words, identifiers or a whole question"},
"limit":{"type":"integer","minimum":1,"maximum":1000,"description":"The most results to give"},
"mode":{"type":"string","enum":["keyword","semantic","hybrid"],"description":"How to rank; leave out for the best available"},
"source":{"type":"string","description":"Search only this source"},
"since":{"type":"string","description":"Search only documents changed since this date, as YYYY-MM-DD"}`),
		ConfigSchema: config, Needs: needs(resources.ReadOnly), Enforces: []string{"sources", "paths"},
		Run: typed(h.search),
	}, {
		Name:           "get",
		Traits:         resources.Traits{ReadsSources: true},
		Implementation: "builtin.retrieval.get",
		Description:    "Read an indexed document, whole or a range of its lines.",
		InputSchema:    object(`"id"`, `"id":{"type":"string","minLength":1,"description":"A document's id or path, as search gives them"},`+lineProperties),
		ConfigSchema:   config, Needs: needs(resources.ReadOnly), Enforces: []string{"sources", "paths"},
		Run: typed(h.get),
	}, {
		Name:        "sources",
		Traits:      resources.Traits{ListsSources: true},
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
			return nil, resources.CodeDenied.Errorf("this tool reaches only %s", strings.Join(sources, ", "))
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
	projectFile := h.projectFiles()
	return func(document index.Document) bool {
		file := projectFile(document.SourceURL)
		return file != "" && permitted(call.Restrictions.Paths, file)
	}
}

// projectFiles returns a function from a document's address to its path from the
// project's root, as the file tools know it. It gives "" for any other document.
func (h Host) projectFiles() func(address string) string {
	realRoot, _ := filepath.EvalSymlinks(h.main())
	return func(address string) string {
		link, err := url.Parse(address)
		if err != nil || link.Scheme != "file" {
			return ""
		}
		for _, root := range []string{h.main(), cmp.Or(realRoot, h.main())} {
			if file, ok := strings.CutPrefix(link.Path, strings.TrimSuffix(path.Join("/", filepath.ToSlash(root)), "/")+"/"); ok {
				return file
			}
		}
		return ""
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
		return tool.Result{}, resources.CodeInvalidArguments.Errorf("since is %q, which is not a date such as 2026-01-31", in.Since)
	}
	var found struct {
		Results []index.Result `json:"results"`
		// Truncated says that the output bound left out the weakest results.
		Truncated bool `json:"truncated,omitempty"`
	}
	if found.Results, err = h.Knowledge.Search(ctx, query); errors.Is(err, index.ErrNoEmbeddings) {
		return tool.Result{}, resources.CodeInvalidArguments.Errorf("%v; without mode, the search is by keyword", err)
	} else if err != nil {
		return tool.Result{}, err
	}
	if call.ForModel {
		return tool.Result{Text: h.passages(ctx, found.Results, min(budget(call), modelPageBytes))}, nil
	}
	for i := range found.Results {
		h.maskSnippet(ctx, &found.Results[i])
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
	document, err := h.FindDocument(ctx, in.ID, sources)
	within := h.withinPaths(call)
	if errors.Is(err, index.ErrNotFound) || err == nil && within != nil && !within(document) {
		return tool.Result{}, resources.CodeNotFound.Errorf("no document %q among those that this tool reaches; %s",
			in.ID, h.documentsLike(ctx, in.ID, index.Query{Sources: sources, Keep: within}))
	} else if err != nil {
		return tool.Result{}, err
	}
	heading := len(document.ID) + len(document.Title) + len(document.Source) + len(document.SourceID) + len(document.SourceURL)
	p, err := in.of(h.shownDocument(document), roomFor(call, heading, lineNumberBytes))
	if err != nil {
		return tool.Result{}, err
	}
	document.Body = p.text
	name := document.SourceID
	if call.ForModel {
		name = cmp.Or(h.projectFiles()(document.SourceURL), name)
	}
	return result(p.numbered(name), struct {
		index.Document
		page
	}{document, p})
}

// FindDocument finds a document by its id or its path in its source. Failing that, it
// takes name for an absolute path or one from the project's root, wherever its source is rooted.
func (h Host) FindDocument(ctx context.Context, name string, sources []string) (index.Document, error) {
	document, err := h.Knowledge.Get(ctx, name, sources)
	if !errors.Is(err, index.ErrNotFound) {
		return document, err
	}
	file := filepath.ToSlash(filepath.Clean(name))
	projectFile := h.projectFiles()
	isFile := func(address string) bool {
		if !filepath.IsAbs(name) {
			return projectFile(address) == file
		}
		link, err := url.Parse(address)
		return err == nil && link.Scheme == "file" && link.Path == path.Join("/", file)
	}
	for _, rest, _ := strings.Cut(file, "/"); rest != ""; _, rest, _ = strings.Cut(rest, "/") {
		if document, err := h.Knowledge.Get(ctx, rest, sources); err == nil && isFile(document.SourceURL) {
			return document, nil
		}
	}
	return index.Document{}, index.ErrNotFound
}

// documentsLike tells a caller what to give in place of an id that is not found. query says where to look.
func (h Host) documentsLike(ctx context.Context, id string, query index.Query) string {
	if file, lines, ok := strings.Cut(id, ":"); ok && strings.IndexAny(lines, "0123456789") == 0 {
		return fmt.Sprintf("give only %q as id, and the lines as start_line and end_line", file)
	}
	query.Text = firstBytes(id, 1<<10)
	query.Mode = "keyword"
	query.Limit = maxNamesakes
	results, _ := h.Knowledge.Search(ctx, query)
	var paths []string
	for _, r := range results {
		if !slices.Contains(paths, printable(r.SourceID)) {
			paths = append(paths, printable(r.SourceID))
		}
	}
	if len(paths) == 0 {
		return "give a path or an id as a search shows it"
	}
	return "a search for that name finds " + strings.Join(paths, ", ")
}

func (h Host) sources(ctx context.Context, call tool.Call) (tool.Result, error) {
	sources, err := h.Knowledge.Sources(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	r, err := tool.JSON(map[string][]index.SourceStatus{"sources": append([]index.SourceStatus{}, sources...)})
	if call.ForModel {
		r.Text = cmp.Or(describeSources(sources), "There is no source.\n")
	}
	return r, err
}

func describeSources(sources []index.SourceStatus) string {
	var out strings.Builder
	for _, s := range sources {
		fmt.Fprintf(&out, "%s: %d documents", s.Name, s.Documents)
		if !s.SyncedAt.IsZero() {
			out.WriteString(", indexed " + s.SyncedAt.UTC().Format(time.RFC3339))
		}
		if s.Problem != "" {
			out.WriteString("; " + s.Problem)
		}
		out.WriteString("\n")
	}
	return out.String()
}
