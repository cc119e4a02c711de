package loop

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/models/provider"
	"github.com/agt/agt/engine/model"
)

// maxTurnCost is in US dollars. A figure above it is a server's mistake.
const maxTurnCost = 1e6

// Model is a model that is ready to take turns.
type Model struct {
	model.Model
	// Name is "provider/model", for people.
	Name string
	// ContextWindow is in tokens; zero if unknown.
	ContextWindow int
	// Tariff is nil if the model's price is unknown.
	Tariff *provider.Tariff
}

// priced fills in a turn's cost: the provider's own figure, or else by the tariff.
func (m *Model) priced(used model.Usage) model.Usage {
	// A server that counts no tokens has not said that the turn was free.
	if used.CostUSD == nil && m.Tariff != nil && used.InputTokens+used.OutputTokens > 0 {
		used.CostUSD = new(math.Round(m.Tariff.Cost(used)*1e9) / 1e9)
	}
	plausible := used.CostUSD != nil && *used.CostUSD >= 0 && *used.CostUSD <= maxTurnCost
	if !plausible {
		used.CostUSD = nil
	}
	return used
}

// ask offers the turn to each model in order, and returns the first response
// with the model that gave it. If none gives one, the error is a [Stop].
func (l *Loop) ask(ctx context.Context, run *journal.State) (model.Response, *Model, error) {
	stop := Stop{Status: journal.Failed, Reason: journal.ReasonModelError}
	var problem string
	for i, m := range l.Models {
		if i > 0 {
			fallback := journal.Event{Type: journal.EventFallback, Model: m.Name, Text: l.Gate.Secrets.Redact(problem)}
			if err := l.Gate.Owner.Append(ctx, fallback); err != nil {
				return model.Response{}, nil, err
			}
		}
		response, err := l.generate(ctx, run, m)
		if err == nil {
			return response, m, nil
		}
		if ctx.Err() != nil {
			return model.Response{}, nil, context.Cause(ctx)
		}
		if failure, ok := errors.AsType[finalFailure](err); ok {
			return model.Response{}, nil, failure.error
		}
		// The run is worth resuming if any of its models may come back.
		if errors.Is(err, model.ErrUnavailable) {
			stop.Status = journal.Interrupted
			stop.Reason = journal.ReasonUnavailable
		}
		problem = explain(err)
		if i == 0 {
			stop.Text = problem
		} else {
			stop.Text += fmt.Sprintf("; the fallback %s failed too: %s", m.Name, problem)
		}
	}
	return model.Response{}, nil, stop
}

// finalFailure marks an error that no other model would mend.
type finalFailure struct{ error }

// record appends an event in the course of a request to a model.
func (l *Loop) record(ctx context.Context, event journal.Event) error {
	l.Share.bill(event)
	if err := l.Gate.Owner.Append(ctx, event); err != nil {
		return finalFailure{err}
	}
	return nil
}

// request asks the model once. If that fails, it records what the provider says was used.
// An answer that filled the window counts as a turn. Other failures do not, so that an outage cannot use up the turns.
func (l *Loop) request(ctx context.Context, m *Model, req model.Request) (model.Response, error) {
	response, err := m.Generate(ctx, req)
	if err == nil {
		return response, nil
	}
	kind := journal.EventSpent
	if errors.Is(err, model.ErrContextWindow) {
		kind = journal.EventTurn
	}
	if err := l.recordLoss(ctx, kind, m, response.Usage); err != nil {
		return model.Response{}, err
	}
	return response, err
}

// recordLoss records the usage of a request that gave nothing of use, if it had any.
func (l *Loop) recordLoss(ctx context.Context, kind journal.EventType, m *Model, used model.Usage) error {
	if used.InputTokens+used.OutputTokens == 0 {
		return nil
	}
	return l.record(ctx, journal.Event{Type: kind, Model: m.Name, Usage: m.priced(used)})
}

// generate sends the conversation. While the provider finds it too long, and it can be made shorter, it tries again.
func (l *Loop) generate(ctx context.Context, run *journal.State, m *Model) (model.Response, error) {
	req := model.Request{System: l.System, Tools: l.usableTools(), OutputSchema: l.Output.Schema}
	if l.OnText != nil {
		var flush func()
		req.OnText, flush = l.Gate.Secrets.Stream(l.OnText)
		defer flush()
	}
	var refusal error
	refusedSize := math.MaxInt
	for {
		c, err := l.fit(ctx, run, m)
		size := tokens(c)
		switch {
		case errors.Is(err, model.ErrContextWindow):
			// Even a part to summarise was too long.
			refusal = err
			m.ContextWindow /= 2
			continue
		case err != nil:
			return model.Response{}, err
		case size >= refusedSize:
			return model.Response{}, refusal
		}
		req.Messages = c.Messages()
		response, err := l.request(ctx, m, req)
		if !errors.Is(err, model.ErrContextWindow) {
			return response, err
		}
		refusal = err
		refusedSize = size
		m.ContextWindow = size + l.fixedTokens()
	}
}

func (l *Loop) usableTools() (tools []model.Tool) {
	for _, t := range l.Tools.Usable() {
		tools = append(tools, t.Tool)
	}
	return tools
}
