package console

import (
	"context"
	"slices"
	"sync"

	"github.com/agt/agt/engine"
)

// launched is the state of a run that this console is executing, as far as it is not in the journal.
type launched struct {
	mu sync.Mutex
	// text is what the model has written of the turn that is under way.
	text      []byte
	questions []*question
}

// launchedKey is the context key under which a run's tool calls find its *launched.
type launchedKey struct{}

// launch calls advance, which starts or resumes a run, in the background. It returns the run's id at the
// first event, or the error if advance fails before that. A call that needs approval waits for a
// decision, which may come from any page or terminal.
func (c *Console) launch(advance func(context.Context, engine.RunOptions) (*engine.Run, error)) (string, error) {
	live := &launched{}
	began := make(chan string, 1)
	refused := make(chan error, 1)
	id := ""
	options := engine.RunOptions{
		OnText: func(text string) {
			c.update(live, func() { live.text = append(live.text, text...) })
		},
		OnEvent: func(run *engine.Run, event engine.Event) {
			if id == "" {
				id = run.ID
				c.launched.Store(id, live)
				began <- id
			}
			if event.Type == engine.EventTurn || event.Type == engine.EventFallback {
				c.update(live, func() { live.text = nil })
			}
		},
	}
	options.OnApproval = "wait"
	c.runs.Go(func() {
		run, err := advance(context.WithValue(c.ctx, launchedKey{}, live), options)
		c.launched.CompareAndDelete(id, live)
		c.progress.Add(1)
		switch {
		case id == "" && err != nil:
			refused <- err
		case id == "":
			began <- run.ID
		case err != nil:
			c.notify("A run stopped short: " + c.problem(err).Message)
		}
	})
	select {
	case id := <-began:
		return id, nil
	case err := <-refused:
		return "", err
	}
}

// update changes a launched run, and tells the open pages.
func (c *Console) update(live *launched, change func()) {
	live.mu.Lock()
	defer live.mu.Unlock()
	change()
	c.progress.Add(1)
}

// underWay returns the text that a run's model has streamed so far, and the run's open questions.
// Both are empty for a run that another process is executing.
func (c *Console) underWay(id string) (text string, questions []*question) {
	value, _ := c.launched.Load(id)
	live, ok := value.(*launched)
	if !ok {
		return "", nil
	}
	live.mu.Lock()
	defer live.mu.Unlock()
	return string(live.text), slices.Clone(live.questions)
}
