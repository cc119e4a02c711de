package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestSigningIn(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	// A page from a data address is another site to every console.
	elsewhere := func(link string) {
		b.do(chromedp.Navigate("data:text/html,<a href='" + link + "'>Console</a>"))
		b.click("Console")
	}

	b.do(chromedp.Navigate(s.origin + researcherPage + "?view=text"))
	b.see("h1", "Open the address that agt printed")
	b.until(`getComputedStyle(document.querySelector(".card")).borderTopStyle === "solid"`)
	b.look("signin")
	elsewhere(s.entry)
	b.see("[name=text]", "Tidewater")
	elsewhere(s.origin + "/tests")
	b.see("h1", "Tests")
	_, token, _ := strings.Cut(s.entry, "?")
	b.do(chromedp.Navigate(s.origin + "/history?resource=agent/researcher&" + token))
	b.until(`location.pathname === "/history" && location.search === "?resource=agent%2Fresearcher"`)
}

func TestATabGoesOnAfterARestart(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	b.visit(s, researcherPage)
	b.fill("prompt", "Answer in one line.")
	b.until(`localStorage.length === 1`)
	origin := s.origin
	s.stop()
	b.see("#offline", "Start agt console again")
	b.fill("description", "Typed meanwhile")
	s.start()
	if s.origin != origin {
		t.Skipf("another program has the project's usual port: the console moved from %s to %s", origin, s.origin)
	}
	b.see("#offline", "Open the address that it printed")
	b.look("restarted")
	b.click("Save")
	b.see(".signin", "was not carried out")

	ctx, cancel := chromedp.NewContext(b.ctx)
	defer cancel()
	newTab := browser{t, ctx}
	newTab.visit(s, researcherPage)
	newTab.see("[name=prompt]", "Answer in one line.")

	b.see("[name=prompt]", "Answer in one line.")
	b.until(`JSON.stringify(localStorage).includes("Typed+meanwhile")`)
	b.click("Save")
	b.see(".notice", "Saved")
	s.expectIn(researcherFile, "Answer in one line.", "Typed meanwhile")
}

func TestSigningInLeadsOnlyToTheConsolesOwnPages(t *testing.T) {
	s := newSite(t)
	_, token, _ := strings.Cut(s.entry, "?")
	client := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	for path, want := range map[string]string{"/tests": "/tests", "//other/tests": "/tests", "/%5Cother": "/%5Cother"} {
		response, err := client.Get(s.origin + path + "?" + token)
		s.must(err)
		s.must(response.Body.Close())
		got := response.Header.Get("Location")
		if got != want {
			t.Errorf("%s leads to %q, want %q", path, got, want)
		}
	}
}
