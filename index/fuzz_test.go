package index

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/agt/agt/index/internal/analysis"
)

// FuzzWordsAndSnippets reads a text as indexing does, and then as a search for the query does.
func FuzzWordsAndSnippets(f *testing.F) {
	f.Add("parseHTTPRequest high-speed", "Intro.\n\nThe parse_http_request runs at high speed. 東京都 café\n")
	f.Add("東京 naïve", strings.Repeat("é, word. ", 80)+"naive 東京都")
	f.Fuzz(func(t *testing.T, query, text string) {
		text = strings.ToValidUTF8(text, "")
		counter := analysis.NewCounter()
		counter.AddText(text)
		counter.Drain(func(analysis.Stem, analysis.Tally) {})

		marker := newMarker(analysis.Query(query), nil, true)
		result := Result{StartLine: 1}
		result.setSnippet(text, marker.Find(text), marker.weights)
		if len(result.Snippet) > snippetBytes || !utf8.ValidString(result.Snippet) || !strings.Contains(text, result.Snippet) {
			t.Fatalf("the snippet is %q", result.Snippet)
		}
		end := 0
		for _, match := range result.Matches {
			if match.Start < end || match.End > len(result.Snippet) || !utf8.ValidString(result.Snippet[match.Start:match.End]) {
				t.Fatalf("matches %v in %q", result.Matches, result.Snippet)
			}
			end = match.End
		}
	})
}
