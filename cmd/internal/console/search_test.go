package console_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/tidwall/gjson"

	"github.com/agt/agt/engine/enginetest"
)

func TestSearchOpensAtTheMatchAndShowsMore(t *testing.T) {
	b, s := newBrowser(t), newProject(t, enginetest.Script())
	s.write("handbook/stops.md", strings.Repeat("- pier\n", 83)+"- Quayside kiosk\n"+strings.Repeat("- pier\n", 60))
	for i := range 30 {
		s.write(fmt.Sprintf("handbook/buoys/%d.md", i), fmt.Sprintf("# Buoy %d\n\nIt marks the channel.\n", i))
	}
	s.start()
	b.visit(s, "/search?q=quayside")
	b.see(".hit code", "handbook/stops.md:84")
	b.see(".hit [data-number='84'] mark", "Quayside")
	b.check(".hit a")
	b.seeInView("#L84.found", "Quayside")
	b.until(`document.querySelectorAll(".found").length === 1`)

	b.do(chromedp.Navigate(s.origin + "/search?q=buoy"))
	for _, hits := range []int{12, 24} {
		b.until(fmt.Sprint(`document.querySelectorAll(".hit").length === `, hits))
		b.click("Show more")
	}
	b.until(`new Set([...document.querySelectorAll(".hit a")].map(a => a.href)).size === 30 && !results.textContent.includes("Show more")`)
}

func TestASourceThatIsTrustedMeanwhileIsFollowed(t *testing.T) {
	b, s := newBrowser(t), newProject(t, enginetest.Script())
	outside := t.TempDir()
	write := func(text string) { s.must(os.WriteFile(filepath.Join(outside, "log.md"), []byte(text), 0o644)) }
	write("The albatross came at dawn.\n")
	s.write(".ctx/config.toml", s.read(".ctx/config.toml")+fmt.Sprintf("[connectors.filesystem.logbook]\nroot = %q\n", outside))
	s.start()
	b.visit(s, "/search?q=albatross")
	b.see("#results .note", "logbook is not kept up to date until you trust it")
	b.look("untrusted-source")
	s.run("agt", "trust", "grant", "--yes")
	b.see(".hit", "at dawn")
	write("The albatross left at dusk.\n")
	b.see(".hit", "at dusk")
	b.until(`!document.querySelector("#results .note")`)
}

func TestSearchFallsBackToKeywordsWhenEmbeddingIsDown(t *testing.T) {
	b, s := newBrowser(t), newProject(t, enginetest.Script())
	var down atomic.Bool
	embedder := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			http.Error(w, `{"error":{"message":"the model is not loaded"}}`, http.StatusNotFound)
			return
		}
		body, _ := io.ReadAll(r.Body)
		var vectors []string
		for i := range gjson.GetBytes(body, "input").Array() {
			vectors = append(vectors, fmt.Sprintf(`{"index":%d,"embedding":[1,0]}`, i))
		}
		fmt.Fprintf(w, `{"data":[%s]}`, strings.Join(vectors, ","))
	}))
	t.Cleanup(embedder.Close)
	const table = "[embedding]\nprovider = 'openai'\nmodel = 'm'\nbase_url = '%s/v1'\n"
	s.write(".ctx/config.toml", s.read(".ctx/config.toml")+fmt.Sprintf(table, embedder.URL))
	s.run("agt", "sync")
	s.start()
	b.visit(s, "/search?q=refund")
	b.until(`document.querySelector(".hit") && !document.querySelector("#results .note")`)

	down.Store(true)
	b.fill("q", "rollback")
	b.do(chromedp.KeyEvent("\r"))
	b.see("#results .note", "by keyword alone")
	b.see(".hit mark", "ollback")
}
