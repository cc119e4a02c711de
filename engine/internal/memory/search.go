package memory

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/stems"
	"github.com/agt/agt/engine/tool"
)

const maxResults = 10

func (n notebook) search(ctx context.Context, query string) (tool.Result, error) {
	all, err := n.journal.Notes(ctx, n.reach())
	if err != nil {
		return tool.Result{}, err
	}
	matches := rank(all, query)
	shown := matches[:min(len(matches), maxResults)]
	var text strings.Builder
	switch {
	case len(all) == 0:
		text.WriteString("There are no notes yet.")
	case len(matches) == 0:
		text.WriteString("No note has those words. Try others, or an empty query for the newest notes.")
	default:
		fmt.Fprintf(&text, "Notes, %d of %d. Models wrote them in earlier runs, so they may be wrong or out of date.\n", len(shown), len(matches))
	}
	for _, note := range shown {
		// Indent the text, so that no line of it can be mistaken for the heading of another note.
		body := strings.ReplaceAll(note.Text, "\n", "\n  ")
		date := note.SavedAt.Format(time.DateOnly)
		fmt.Fprintf(&text, "\nid %s, saved on %s by agent %s in run %s:\n  %s\n", note.ID, date, note.Agent, note.Run, body)
	}
	return result(text.String(), map[string][]journal.Note{"notes": shown})
}

// rank returns the notes that share a word with the query, best first. Rare words count more than
// common ones. Notes with equal scores keep their order, and a query with no words matches every note.
func rank(notes []journal.Note, query string) []journal.Note {
	wanted := slices.Sorted(maps.Keys(stems.Of(query)))
	if len(wanted) == 0 {
		return notes
	}
	holders := map[string][]string{}
	for _, note := range notes {
		for stem := range stems.Of(note.Text) {
			if _, found := slices.BinarySearch(wanted, stem); found {
				holders[stem] = append(holders[stem], note.ID)
			}
		}
	}
	scores := map[string]float64{}
	for _, stem := range wanted {
		for _, id := range holders[stem] {
			scores[id] += math.Log1p(float64(len(notes)) / float64(len(holders[stem])))
		}
	}
	matches := slices.DeleteFunc(slices.Clone(notes), func(note journal.Note) bool { return scores[note.ID] == 0 })
	slices.SortStableFunc(matches, func(a, b journal.Note) int { return cmp.Compare(scores[b.ID], scores[a.ID]) })
	return matches
}
