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

// bashCompletion adds no space after "key=". Bash treats a colon as the end of a word, so for a
// word such as a URI the script removes from each completion the part up to the last colon typed.
const bashCompletion = `_agt() {
  local word=${COMP_LINE:0:COMP_POINT}
  word=${word##*[ =]}
  COMPREPLY=($(COMP_LINE=$COMP_LINE COMP_POINT=$COMP_POINT agt))
  [[ $word == *:* && $COMP_WORDBREAKS == *:* ]] && COMPREPLY=("${COMPREPLY[@]#"${word%:*}:"}")
  [[ ${COMPREPLY[0]} == *= ]] && compopt -o nospace 2>/dev/null
  return 0
}
complete -o default -F _agt agt`

// zshCompletion completes only what follows "key=", and adds no space after a key.
const zshCompletion = `(( $+functions[compdef] )) || { autoload -U compinit && compinit; }
_agt() {
  local line="${words[1,CURRENT-1]} $PREFIX"
  local -a found=(${(f)"$(COMP_LINE=$line COMP_POINT= agt)"})
  compset -P '*='
  (( $#found )) || { _files; return; }
  compadd -S '' -- ${(M)found:#*=}
  compadd -- ${found:#*=}
}
compdef _agt agt`

// fishCompletion puts "key=" back before each value, since fish completes the whole word.
const fishCompletion = `function __agt
  set -l key (string match -r -- '^[^-].*=' (commandline -ct))
  string replace -r -- '^' "$key" (env COMP_LINE=(commandline -cp) agt)
end
complete -c agt -a '(__agt)'`

// Run prints a script that makes the shell run agt for completions, with the line so far in $COMP_LINE.
func (c completionCmd) Run(a *app) error {
	script := map[string]string{
		"bash": bashCompletion,
		"zsh":  zshCompletion,
		"fish": fishCompletion,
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
	predictors := map[string]complete.Predictor{
		"agent":    named(resources.KindAgent, resources.KindProfile),
		"binding":  named(resources.KindTool),
		"schedule": named(resources.KindSchedule),
		"layer":    named(resources.KindLayer),
		"server":   named(resources.KindMCP),
		"skill":    named(resources.KindSkill),
		"test":     named(resources.KindTest),
		"source":   from(func(e *engine.Engine) []string { return slices.Sorted(maps.Keys(e.Snapshot().Config.Connectors)) }),
		"model":    from(func(e *engine.Engine) []string { return slices.Sorted(maps.Keys(e.Snapshot().Config.Models)) }),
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
		"note": from(func(e *engine.Engine) (ids []string) {
			notes, _ := e.Memory().List(a.ctx, "")
			for _, note := range notes {
				ids = append(ids, note.ID)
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
	}
	kongplete.Complete(parser, kongplete.WithPredictors(a.serverPredictors()), kongplete.WithPredictors(predictors))
}

// isPlainWord reports whether word is safe for a shell to insert without quotes.
func isPlainWord(word string) bool {
	return !strings.ContainsFunc(word, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.:/", r)
	})
}
