package terminal

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"
)

// watchTime is how long the watch for Esc takes the keyboard at a time, and so the longest that a prompt waits for it.
const watchTime = 50 * time.Millisecond

// UntilEscape returns a context that is cancelled when Esc is pressed, at a prompt or not. Call stop
// once the work is over. Other keys are kept for the next prompt, but are dropped if the work was interrupted.
// Esc is noticed only during a [Keyboard.Hold]. Only one caller may use UntilEscape at a time.
func (k *Keyboard) UntilEscape(parent context.Context) (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancel(parent)
	if !k.isHeld() {
		return ctx, cancel
	}
	k.reading.Lock()
	k.onEscape = cancel
	k.reading.Unlock()
	var watching sync.WaitGroup
	watching.Go(func() {
		for ctx.Err() == nil {
			if errors.Is(k.watch(ctx), io.EOF) {
				return
			}
		}
	})
	return ctx, func() {
		interrupted := ctx.Err() != nil
		cancel()
		watching.Wait()
		k.reading.Lock()
		defer k.reading.Unlock()
		k.onEscape = nil
		if interrupted {
			k.unread = nil
		}
	}
}

// watch takes the keyboard for a moment, and looks for Esc in what is typed.
func (k *Keyboard) watch(ctx context.Context) error {
	k.reading.Lock()
	defer k.reading.Unlock()
	ctx, cancel := context.WithTimeout(ctx, watchTime)
	defer cancel()
	err := k.await(ctx, nil)
	k.takeEscape()
	return err
}

// takeEscape calls onEscape if the unread input ends with Esc. Keys such as the arrows begin with
// the same byte, so it first waits a moment for more input.
func (k *Keyboard) takeEscape() {
	for endsInEscape(k.unread) {
		if k.arrivesSoon() {
			continue
		}
		k.unread = nil
		if k.onEscape != nil {
			k.onEscape()
		}
	}
}

// endsInEscape reports whether input consists of complete keys followed by a lone Esc byte.
func endsInEscape(input []byte) bool {
	for {
		_, length := nextKey(input)
		if length == 0 {
			return string(input) == "\x1b"
		}
		input = input[length:]
	}
}
