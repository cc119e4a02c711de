package cli

import (
	"context"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/cmd/internal/terminal"
)

// person is someone at a terminal.
type person struct {
	keyboard *terminal.Keyboard
	out      *render.Printer
}

// personAt returns nil unless both in and stderr are terminals.
func (a *app) personAt(in *os.File) *person {
	if !a.err.IsTerminal() || !term.IsTerminal(int(in.Fd())) {
		return nil
	}
	return &person{keyboard: terminal.NewKeyboard(in, a.screen), out: a.err}
}

// read returns the answer to a question. It fails if the input is closed or ctx ends.
func (p *person) read(ctx context.Context, question string) (string, error) {
	answer, err := p.keyboard.Read(ctx, terminal.Prompt{Label: p.out.Bold(question)})
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(answer), nil
}

// ask returns the answer in lower case, or "" if the input is closed or ctx ends.
func (p *person) ask(ctx context.Context, question string) string {
	return strings.ToLower(p.askText(ctx, question))
}

// askText is ask for an answer whose case matters.
func (p *person) askText(ctx context.Context, question string) string {
	answer, _ := p.read(ctx, question)
	return answer
}

// confirm asks a yes-or-no question. Any answer but "y" or "yes" means no.
func (p *person) confirm(ctx context.Context, question string) bool {
	answer := p.ask(ctx, question+" [y/N]")
	return answer == "y" || answer == "yes"
}
