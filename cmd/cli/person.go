package cli

import (
	"bufio"
	"context"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/agt/agt/cmd/internal/render"
)

// person is someone at a terminal.
type person struct {
	in  *os.File
	out *render.Printer

	mu sync.Mutex
	// typed delivers the line being read. A question that is given up leaves it for the next.
	typed  chan string
	reader *bufio.Reader
}

// newPerson returns nil unless both streams are terminals.
func newPerson(in *os.File, out *render.Printer) *person {
	if !out.IsTerminal() || !term.IsTerminal(int(in.Fd())) {
		return nil
	}
	return &person{in: in, out: out, reader: bufio.NewReader(in)}
}

// ask returns the answer in lower case; "" at the end of input or of ctx.
func (p *person) ask(ctx context.Context, question string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	// What was typed for an earlier question answers no later one.
	if p.typed == nil || len(p.typed) > 0 {
		typed := make(chan string, 1)
		p.typed = typed
		go func() {
			line, _ := p.reader.ReadString('\n')
			typed <- line
		}()
	}
	p.out.Printf("%s ", p.out.Bold(question))
	select {
	case line := <-p.typed:
		p.typed = nil
		return strings.ToLower(strings.TrimSpace(line))
	case <-ctx.Done():
		p.out.Line("")
		return ""
	}
}

// confirm asks a question whose answer is no unless it is yes.
func (p *person) confirm(ctx context.Context, question string) bool {
	answer := p.ask(ctx, question+" [y/N]")
	return answer == "y" || answer == "yes"
}
