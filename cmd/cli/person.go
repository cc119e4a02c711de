package cli

import (
	"bufio"
	"context"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/agt/agt/cmd/internal/render"
)

// person is someone at a terminal.
type person struct {
	in  *os.File
	out *render.Printer

	mu sync.Mutex
	// typed delivers each line, from the first question on.
	typed chan string
}

// newPerson returns nil unless both streams are terminals.
func newPerson(in *os.File, out *render.Printer) *person {
	if !out.IsTerminal() || !term.IsTerminal(int(in.Fd())) {
		return nil
	}
	return &person{in: in, out: out}
}

// ask returns the answer in lower case; "" at the end of input or of ctx.
func (p *person) ask(ctx context.Context, question string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.typed == nil {
		p.typed = make(chan string)
		go p.listen()
	} else {
		p.discardTyped()
	}
	p.out.Printf("%s ", p.out.Bold(question))
	select {
	case line := <-p.typed:
		return strings.ToLower(strings.TrimSpace(line))
	case <-ctx.Done():
		p.out.Line("")
		return ""
	}
}

func (p *person) listen() {
	defer close(p.typed)
	for lines := bufio.NewScanner(p.in); lines.Scan(); {
		p.typed <- lines.Text()
	}
}

// discardTyped keeps a key pressed twice from answering a question that was never seen.
func (p *person) discardTyped() {
	for open := true; open; {
		select {
		case _, open = <-p.typed:
		case <-time.After(20 * time.Millisecond):
			return
		}
	}
}

// confirm asks a question whose answer is no unless it is yes.
func (p *person) confirm(ctx context.Context, question string) bool {
	answer := p.ask(ctx, question+" [y/N]")
	return answer == "y" || answer == "yes"
}
