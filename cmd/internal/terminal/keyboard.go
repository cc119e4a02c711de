package terminal

import (
	"bytes"
	"context"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"time"

	"github.com/agt/agt/cmd/internal/render"
)

// Prompt says what to read.
type Prompt struct {
	// Label stands before the text.
	Label render.Text
	// Message is set for the prompt of a chat, which accepts several lines and keeps what was typed ahead.
	// Any other prompt is a question. It discards what was typed before the question was shown.
	Message bool
	// Draft is the text to begin with.
	Draft string
	// History, if set, returns the earlier entries, newest first.
	History func() []string
	// Complete, if set, returns the texts that Tab may extend a text to.
	Complete func(text string) []string
}

// Keyboard is the one reader of a terminal. It is safe for concurrent use: prompts take turns.
type Keyboard struct {
	in     *os.File
	screen *Screen

	// reading is held by whoever reads keys. It guards unread, arriving and onEscape.
	reading sync.Mutex
	// unread holds the bytes that no prompt has used yet.
	unread []byte
	// arriving is set while a read is under way. A read cannot be cancelled, so it may outlast the prompt that began it.
	arriving chan []byte
	// onEscape, if set, is called when Esc is pressed.
	onEscape func()

	// holding guards holds, the number of unreleased Hold calls, and release, which restores the terminal's mode.
	holding sync.Mutex
	holds   int
	release func()
}

// NewKeyboard returns the reader of in, a terminal, which shows what is typed on screen.
func NewKeyboard(in *os.File, screen *Screen) *Keyboard { return &Keyboard{in: in, screen: screen} }

// Hold keeps the terminal from showing what is typed, which would garble the
// footer, until release is called. What is typed meanwhile waits for the next prompt.
func (k *Keyboard) Hold() (release func()) {
	k.holding.Lock()
	defer k.holding.Unlock()
	k.holds++
	if k.release == nil && k.screen.movable && inForeground(k.in) {
		k.release = k.take()
	}
	return sync.OnceFunc(func() {
		k.holding.Lock()
		defer k.holding.Unlock()
		k.holds--
		if k.holds == 0 && k.release != nil {
			k.release()
			k.release = nil
		}
	})
}

// take sets the terminal's mode, and sets it again after Ctrl-Z and fg. It returns nil if the terminal refuses.
func (k *Keyboard) take() (release func()) {
	restore, err := takeKeys(k.in)
	if err != nil {
		return nil
	}
	k.screen.send(markPastes)
	continued := make(chan os.Signal, 1)
	notifyContinue(continued)
	var watching sync.WaitGroup
	watching.Go(func() {
		for range continued {
			if inForeground(k.in) {
				_, _ = takeKeys(k.in) // It worked before. Keep the first restore, which has the original mode.
				k.screen.send(markPastes)
				k.screen.redrawAfresh()
			}
		}
	})
	return func() {
		signal.Stop(continued)
		close(continued)
		watching.Wait()
		k.screen.send(unmarkPastes)
		restore()
	}
}

// Read returns what the person enters. At Ctrl-D on an empty line it returns
// io.EOF. When ctx ends, it returns what was typed so far, and the context's error.
func (k *Keyboard) Read(ctx context.Context, prompt Prompt) (string, error) {
	k.reading.Lock()
	defer k.reading.Unlock()
	if !prompt.Message {
		k.discardTyped()
	}
	release := k.Hold()
	defer release()
	out := render.New(k.screen.file)
	out.Redirect(k.screen.Above(k.screen.file))
	if !k.isHeld() {
		out.Printf("%s ", prompt.Label)
		line, err := k.readLine(ctx)
		if err != nil {
			out.Line("")
		}
		k.screen.lineEnded()
		return line, err
	}
	e := newEditor(prompt)
	err := k.edit(ctx, e)
	k.screen.setInput(footer{})
	if prompt.Message {
		out.Wrapped(prompt.Label+" ", render.Sprintf("%s", e.text))
	} else {
		out.Wrapped("", render.Sprintf("%s %s", prompt.Label, e.text))
	}
	return e.text, err
}

func (k *Keyboard) isHeld() bool {
	k.holding.Lock()
	defer k.holding.Unlock()
	return k.release != nil
}

// readLine reads a line with the terminal's own editing. It is for when the editor cannot be used,
// as on a terminal whose cursor cannot be moved.
func (k *Keyboard) readLine(ctx context.Context) (string, error) {
	for {
		line, rest, ended := bytes.Cut(k.unread, []byte("\n"))
		if ended {
			k.unread = rest
			return strings.TrimSuffix(string(line), "\r"), nil
		}
		if err := k.await(ctx, nil); err != nil {
			return "", err
		}
	}
}

// edit applies keys to e until one ends the input.
func (k *Keyboard) edit(ctx context.Context, e *editor) error {
	resized := make(chan os.Signal, 1)
	notifyResize(resized)
	defer signal.Stop(resized)
	for {
		alone := len(k.unread) == 1
		for {
			pressed, length := nextKey(k.unread)
			if length == 0 {
				break
			}
			k.unread = k.unread[length:]
			// In a message, a line feed that arrives alone is Ctrl-J, which begins a new line.
			// One that arrives with other input comes from a program, and means Enter.
			isEnter := pressed.command == "\r" || pressed.command == "\n" && (!alone || !e.Message)
			switch {
			case isEnter && e.Message && k.textFollows():
				e.insert("\n")
			case isEnter && strings.HasSuffix(e.text[:e.cursor], `\`) && e.Message:
				e.remove(e.cursor-1, e.cursor)
				e.insert("\n")
			case isEnter:
				return nil
			case pressed.command == "\x04" && e.text == "": // Ctrl-D
				return io.EOF
			case pressed.command == "\x0c": // Ctrl-L
				k.screen.send("\x1b[H\x1b[2J")
				k.screen.redrawAfresh()
			default:
				e.press(pressed)
			}
		}
		if !bytes.HasPrefix(k.unread, []byte(pasteStart)) {
			k.screen.setInput(e.layOut(k.screen.size()))
		}
		k.takeEscape()
		if _, length := nextKey(k.unread); length > 0 {
			continue
		}
		if err := k.await(ctx, resized); err != nil {
			k.unread = nil
			return err
		}
	}
}

// textFollows reports whether more text came with an Enter. Nobody types that
// fast, so it is a paste that the terminal did not mark.
func (k *Keyboard) textFollows() bool {
	rest := bytes.TrimLeft(k.unread, "\r\n\t")
	return len(rest) > 0 && rest[0] >= ' '
}

// await waits until more input arrives, which it adds to unread, or until wake receives a signal or ctx ends.
func (k *Keyboard) await(ctx context.Context, wake <-chan os.Signal) error {
	if k.arriving == nil {
		arriving := make(chan []byte, 1)
		k.arriving = arriving
		go func() {
			buffer := make([]byte, 64<<10)
			n, _ := k.in.Read(buffer) // Any failure is the end of the input.
			arriving <- buffer[:n]
		}()
	}
	select {
	case data := <-k.arriving:
		k.arriving = nil
		k.unread = append(k.unread, data...)
		if len(data) == 0 {
			return io.EOF
		}
		return nil
	case <-wake:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// arrivesSoon waits a moment for more input, and reports whether it came.
func (k *Keyboard) arrivesSoon() bool {
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Millisecond)
	defer cancel()
	return k.await(ctx, nil) == nil
}

// discardTyped keeps what was typed ahead from answering a question that was never seen.
func (k *Keyboard) discardTyped() {
	flushInput(k.in)
	for k.arriving != nil && k.arrivesSoon() {
		flushInput(k.in)
	}
	k.unread = nil
}
