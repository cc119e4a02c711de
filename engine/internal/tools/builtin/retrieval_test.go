package builtin

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agt/agt/index"
)

// indexed is a project with two sources, in which many notes outrank each document.
func indexed(t *testing.T) *project {
	files := map[string]string{"docs/guide.md": "# Guide\r\nHow to deploy it all.\r\nEnd", "docs/private/plan.md": "A plan to deploy it later.\n"}
	for i := range 100 {
		files[fmt.Sprintf("notes/%d.md", i)] = "deploy deploy\n"
	}
	p := newProject(t, files)
	ix := index.Open(p.DataDir, index.Config{Sources: []index.Source{
		{Name: "filesystem:docs", Root: p.path("docs")}, {Name: "filesystem:notes", Root: p.path("notes")},
	}})
	t.Cleanup(func() { ix.Close() })
	_, err := ix.Sync(t.Context(), index.SyncOptions{})
	must(t, err)
	p.Knowledge = ix
	return p
}

func (p *project) finds(arguments args, want ...string) (ids []string) {
	p.t.Helper()
	arguments["query"] = "deploy"
	r, err := p.call("search", arguments)
	must(p.t, err)
	var found struct{ Results []index.Result }
	must(p.t, json.Unmarshal(r.JSON, &found))
	var got []string
	for _, result := range found.Results {
		got, ids = append(got, result.SourceID), append(ids, result.ID)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		p.t.Fatalf("search %v under %+v finds %v, want %v", arguments, p.binding.Restrictions, got, want)
	}
	return ids
}

func TestSourcesOnlyNarrow(t *testing.T) {
	p := indexed(t)
	ids := p.finds(args{"source": "filesystem:docs"}, "guide.md", "private/plan.md")
	p.finds(args{"since": "2999-01-01"})
	p.refuses("search", args{"query": "x", "since": "yesterday"}, "invalid_arguments", "not a date")

	p.binding.Config = json.RawMessage(`{"source":"filesystem:docs"}`)
	p.finds(args{}, "guide.md", "private/plan.md")
	p.refuses("search", args{"query": "x", "source": "filesystem:notes"}, "denied", "only filesystem:docs")

	p.binding.Restrictions.Sources = []string{"filesystem:notes"}
	p.refuses("search", args{"query": "x"}, "denied", "only filesystem:notes")
	p.binding.Config = nil
	p.refuses("get", args{"id": ids[0]}, "not_found", "no document")
}

func TestPathsApplyBeforeTheCutAndToGet(t *testing.T) {
	p := indexed(t)
	p.binding.Restrictions.Paths = []string{"docs/private"}
	plan := p.finds(args{}, "private/plan.md")[0]
	p.text("get", args{"id": plan})
	p.binding.Restrictions.Paths = []string{"docs/*.md"}
	p.finds(args{}, "guide.md")
	p.refuses("get", args{"id": plan}, "not_found", "no document")
	p.refuses("get", args{"id": "private/plan.md"}, "not_found", "no document")
}

func TestGetNumbersLines(t *testing.T) {
	p := indexed(t)
	p.want("get", args{"id": "guide.md", "start_line": 2}, "guide.md (lines 2-3 of 3)\n2\tHow to deploy it all.\n3\tEnd\n")
}

func TestBoundedSearchStaysJSON(t *testing.T) {
	p := indexed(t)
	p.binding.Restrictions.MaxOutputBytes = 2000
	r, err := p.call("search", args{"query": "deploy", "limit": 50})
	if err != nil || len(r.JSON) > 2000 || !strings.HasSuffix(string(r.JSON), `}],"truncated":true}`) {
		t.Errorf("%s, %v", r.JSON, err)
	}
}
