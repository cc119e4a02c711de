package cli

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/alecthomas/kong"
	"github.com/posener/complete"
	"github.com/willabides/kongplete"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// Run prints a script that has the shell ask agt, through $COMP_LINE.
func (c completionCmd) Run(a *app) error {
	script := map[string]string{
		"bash": "complete -o default -C agt agt",
		"zsh":  "autoload -U +X bashcompinit && bashcompinit\ncomplete -o default -C agt agt",
		"fish": "complete -c agt -a '(env COMP_LINE=(commandline -cp) agt)'",
	}[c.Shell]
	return a.print(map[string]string{"script": script}, func(p *render.Printer) { p.Line("%s", script) })
}

// completeLine answers a shell's request for completions, and exits. An
// argument's predictor tag says which of the project's names it takes.
func (a *app) completeLine(parser *kong.Kong) {
	a.person = nil
	from := func(names func(*engine.Engine) []string) complete.Predictor {
		return complete.PredictFunc(func(complete.Args) []string {
			e, err := a.engine()
			if err != nil {
				return nil
			}
			// A file's name may hold anything, and the shell would insert it as it is.
			return slices.DeleteFunc(names(e), func(name string) bool { return !isPlainWord(name) })
		})
	}
	named := func(kinds ...resources.Kind) complete.Predictor {
		return from(func(e *engine.Engine) (names []string) {
			for _, entry := range entriesOf(e.Snapshot(), kinds...) {
				names = append(names, entry.Name)
			}
			return names
		})
	}
	kongplete.Complete(parser, kongplete.WithPredictors(map[string]complete.Predictor{
		"agent":   named(resources.KindAgent, resources.KindProfile),
		"binding": named(resources.KindTool),
		"server":  named(resources.KindMCP),
		"source":  from(func(e *engine.Engine) []string { return slices.Sorted(maps.Keys(e.Snapshot().Config.Connectors)) }),
		"model":   from(func(e *engine.Engine) []string { return slices.Sorted(maps.Keys(e.Snapshot().Config.Models)) }),
		"tool": from(func(e *engine.Engine) (names []string) {
			for _, t := range e.Snapshot().Tools() {
				names = append(names, t.Name)
			}
			return names
		}),
		"run": from(func(e *engine.Engine) (ids []string) {
			runs, _ := e.Runs().List(a.ctx, engine.RunFilter{Limit: 20}) // a failure offers nothing
			for _, run := range runs {
				ids = append(ids, run.ID)
			}
			return ids
		}),
		"approval": from(func(e *engine.Engine) (ids []string) {
			approvals, _ := e.Approvals().List(a.ctx)
			for _, approval := range approvals {
				ids = append(ids, approval.ID)
			}
			return ids
		}),
	}))
}

func isPlainWord(word string) bool {
	return !strings.ContainsFunc(word, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.:/", r)
	})
}
