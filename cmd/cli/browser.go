package cli

import (
	"os/exec"
	"runtime"
	"strings"
)

type openFlag struct {
	NoOpen bool `help:"Only print the address, and open no browser."`
}

// open shows a web page to the person at the terminal, if there is one. The
// address is printed too, so a failure loses nothing.
func (f openFlag) open(a *app, page string) {
	isWebPage := strings.HasPrefix(page, "http://") || strings.HasPrefix(page, "https://")
	if f.NoOpen || !a.err.IsTerminal() || !isWebPage {
		return
	}
	opener := exec.Command("xdg-open", page)
	switch runtime.GOOS {
	case "darwin":
		opener = exec.Command("open", page)
	case "windows":
		opener = exec.Command("rundll32", "url.dll,FileProtocolHandler", page)
	}
	// The browser is the one program that must outlive agt, so package child does not start it.
	go func() { _ = opener.Run() }()
}
