package console_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

var screenshots = flag.String("screenshots", "", "save each page in this existing folder: light, dark and narrow")

// browser is a tab of headless Chromium. Each of its methods fails the test if it cannot do its job.
type browser struct {
	t   *testing.T
	ctx context.Context
}

// chromium is the one browser of all the tests, since starting it takes longer than most of them.
// The first test that needs it starts it, and [closingBrowser] ends it.
var chromium struct {
	ctx   context.Context
	close func()
}

type closingBrowser struct{ *testing.M }

func (m closingBrowser) Run() int {
	status := m.M.Run()
	if chromium.close != nil {
		chromium.close()
	}
	return status
}

func startChromium(t *testing.T) {
	var path string
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if found, err := exec.LookPath(name); err == nil && path == "" {
			path = found
		}
	}
	if path == "" {
		t.Skip("no Chromium on PATH: the console's pages are not tested in a browser")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path),
		chromedp.DisableGPU,
		chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)
	process, kill := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(process)
	chromium.close = func() {
		closeTab()
		kill()
	}
	browser{t, ctx}.do(chromedp.EmulateViewport(1280, 720))
	chromium.ctx = ctx
}

// newBrowser opens a window with cookies and storage of its own.
func newBrowser(t *testing.T) browser {
	t.Helper()
	if chromium.ctx == nil {
		startChromium(t)
	}
	ctx, cancel := context.WithTimeout(chromium.ctx, 8*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx, chromedp.WithNewBrowserContext())
	t.Cleanup(cancel)
	b := browser{t, ctx}
	b.do(chromedp.EmulateViewport(1280, 720))
	return b
}

// newTab opens another tab, with the same cookies and localStorage, and returns a function that closes it.
func (b browser) newTab() (tab browser, closeTab func()) {
	b.t.Helper()
	ctx, closeTab := chromedp.NewContext(b.ctx)
	b.t.Cleanup(closeTab)
	tab = browser{b.t, ctx}
	tab.do(chromedp.EmulateViewport(1280, 720))
	return tab, closeTab
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// until waits for a JavaScript condition, over any number of page loads.
func (b browser) until(condition string) {
	b.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(30 * time.Millisecond) {
		if ok, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState === "complete" && Boolean(`+condition+`)`)); ok {
			return
		}
	}
	text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`location.href + "\n" + document.body.innerText`))
	b.t.Fatalf("it never held that %s, on %s", condition, text)
}

func (b browser) see(selector, text string) {
	b.t.Helper()
	b.until(fmt.Sprintf(`[...document.querySelectorAll(%q)].some(e => (e.value || e.textContent).includes(%q))`, selector, text))
}

// click presses the link, button or summary with this text.
func (b browser) click(text string) {
	b.t.Helper()
	b.until(fmt.Sprintf(`[...document.querySelectorAll("a, button, summary")].filter(e => e.checkVisibility() && !e.disabled && e.textContent.trim() === %q).slice(0, 1).map(e => e.click()).length`, text))
}

// fill replaces a field's text, as a paste would.
func (b browser) fill(name, text string) {
	b.t.Helper()
	b.until(fmt.Sprintf(`(e => e && (e.focus(), e.select(), document.execCommand("insertText", false, %q)))(document.querySelector("[name=%s]"))`, text, name))
}

func (b browser) check(selector string) {
	b.t.Helper()
	b.until(fmt.Sprintf(`(e => e && (e.click(), true))(document.querySelector(%q))`, selector))
}

// look fails if text became markup or the page is wider than a narrow window, and takes any screenshots.
func (b browser) look(name string) {
	b.t.Helper()
	b.until(`!window.injected && document.scripts.length === 1 && document.images.length === 0`)
	for _, view := range []struct {
		name  string
		width int64
	}{{"narrow", 390}, {"dark", 1280}, {"light", 1280}} {
		scheme := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: strings.Replace(view.name, "narrow", "light", 1)}}}
		if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, scheme); err != nil {
			b.t.Fatal(err)
		}
		b.do(chromedp.EmulateViewport(view.width, 720))
		b.until(`document.documentElement.scrollWidth <= innerWidth`)
		if *screenshots != "" {
			image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			if err == nil {
				err = os.WriteFile(filepath.Join(*screenshots, name+"-"+view.name+".png"), image, 0o644)
			}
			if err != nil {
				b.t.Fatal(err)
			}
		}
	}
}
