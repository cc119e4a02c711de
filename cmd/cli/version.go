package cli

import (
	"errors"
	"runtime/debug"

	"github.com/agt/agt/cmd/internal/render"
)

// versionFlag stops the parser with errVersion, so that it does not complain that no command was given.
type versionFlag bool

var errVersion = errors.New("the version was asked for")

func (versionFlag) BeforeReset() error { return errVersion }

func (a *app) printVersion() error {
	result := struct {
		Version string `json:"version"`
	}{a.options.Version}
	return a.print(result, func(p *render.Printer) { p.Line("agt %s", result.Version) })
}

func moduleVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
