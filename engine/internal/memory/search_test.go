package memory

import (
	"strings"
	"testing"

	"github.com/agt/agt/engine/internal/journal"
)

func TestRank(t *testing.T) {
	notes := []journal.Note{
		{ID: "a", Text: "Tests run with just check."},
		{ID: "b", Text: "The login test is flaky."},
		{ID: "c", Text: "Deploys happen on Tuesdays."},
		{ID: "d", Text: "发布在星期二"},
	}
	for query, want := range map[string]string{
		"when do we deploy?": "c",
		"flaky tests":        "ba",
		"testing Tuesday":    "cab",
		"发布":                 "d",
		"quokka":             "",
		"":                   "abcd",
		"*":                  "abcd",
	} {
		var got strings.Builder
		for _, note := range rank(notes, query) {
			got.WriteString(note.ID)
		}
		if got.String() != want {
			t.Errorf("%q finds %q, want %q", query, got.String(), want)
		}
	}
}
