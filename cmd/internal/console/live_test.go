package console_test

import (
	"testing"

	"github.com/chromedp/chromedp"
)

// stopRefreshing keeps the page as it is, like one that has yet to hear of a change.
// It returns once the page waits for a pulse that never comes, so no refresh is under way.
func (b browser) stopRefreshing() {
	b.t.Helper()
	b.until(`(real => window.fetch = (address, options) =>
		address === "/pulse" ? new Promise(() => window.isStopped = true) : real(address, options))(fetch)`)
	b.until(`window.isStopped`)
}

func TestARefreshDisturbsNothing(t *testing.T) {
	b := newBrowser(t)
	s := siteWithApprovals(t, 2)
	b.do(chromedp.Navigate(s.entry), chromedp.Navigate(s.origin+"/resources"))
	b.focus(`a[href="/resources/agent/researcher"]`)
	b.until(`(window.link = document.activeElement, getSelection().selectAllChildren(link), true)`)
	s.write(".ctx/agents/archivist.toml", "[agent]\nname = 'archivist'\n[prompt]\nsystem = 'File it.'\n")
	b.see("#resources", "archivist")
	b.until(`document.activeElement === link && getSelection().toString() === "researcher"`)

	// The rest of a region goes on changing around a field with typing in it.
	b.do(chromedp.Navigate(s.origin + "/approvals"))
	b.fill("reason", "Not yet")
	b.until(`(window.field = document.activeElement, field.setSelectionRange(1, 3), true)`)
	other, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.querySelectorAll("#approvals form")[1].action.split("/").pop()`))
	s.must(err)
	s.run("agt", "approval", "deny", other)
	b.until(`document.querySelectorAll("#approvals .attention").length === 1`)
	b.until(`document.activeElement === field && field.value === "Not yet" && field.selectionStart === 1 && field.selectionEnd === 3`)

	// An error goes when its cause does.
	b.do(chromedp.Navigate(s.origin + "/resources/agent/clerk"))
	b.see(".problem", "clerk")
	s.write(".ctx/agents/clerk.toml", "[agent]\nname = 'clerk'\n[prompt]\nsystem = 'Count it.'\n")
	b.see("[name=prompt]", "Count it.")
	b.until(`!document.querySelector(".problem")`)
}
