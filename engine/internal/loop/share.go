package loop

import (
	"sync"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/resources"
)

// Share holds a run and all those below it to that run's budgets together. It
// is safe for concurrent use. A nil Share, that of a run in no tree, limits nothing.
type Share struct {
	// mu is the whole tree's.
	mu     *sync.Mutex
	above  *Share
	agent  string
	limits resources.Execution
	spent  spending
}

type spending struct {
	turns, calls, tokens int
	cost                 float64
	// unpriced says that cost leaves out some turn.
	unpriced bool
}

func spendingOf(runs ...*journal.Record) (sum spending) {
	for _, run := range runs {
		sum.turns += run.Turns
		for _, call := range run.Calls {
			if call.Status != journal.CallPending && call.Status != journal.CallRunning {
				sum.calls++
			}
		}
		if run.Turns > 0 {
			sum.bill(run.Usage.InputTokens+run.Usage.OutputTokens, run.Usage.CostUSD)
		}
	}
	return sum
}

func (s *spending) bill(tokens int, cost *float64) {
	s.tokens += tokens
	if cost == nil {
		s.unpriced = true
	} else {
		s.cost += *cost
	}
}

// NewShare returns the share of a run whose Children are loaded. above is its parent's, which has counted the run's past already.
func NewShare(above *Share, run *journal.Record, limits resources.Execution) *Share {
	s := &Share{mu: &sync.Mutex{}, above: above, agent: run.Agent, limits: limits, spent: spendingOf(run.Tree()...)}
	if above != nil {
		s.mu = above.mu
	}
	return s
}

// lock locks the share and those above it, and returns them. The caller must unlock them.
func (s *Share) lock() (chain []*Share, unlock func()) {
	if s == nil {
		return nil, func() {}
	}
	for link := s; link != nil; link = link.above {
		chain = append(chain, link)
	}
	s.mu.Lock()
	return chain, s.mu.Unlock
}

func (s *Share) exhausted(reason, format string, args ...any) error {
	return failed(reason, "agent %s and those that it delegated to "+format, append([]any{s.agent}, args...)...)
}

// check fails if the tokens or the money of this run or of one above it are spent.
func (s *Share) check() error {
	chain, unlock := s.lock()
	defer unlock()
	for _, s := range chain {
		limits := s.limits
		switch {
		case limits.MaxTotalTokens > 0 && s.spent.tokens >= limits.MaxTotalTokens:
			return s.exhausted(journal.ReasonMaxTokens, "have used %d tokens, and max_total_tokens is %d", s.spent.tokens, limits.MaxTotalTokens)
		case limits.MaxCostUSD == 0:
		case s.spent.unpriced:
			return s.exhausted(journal.ReasonMaxCost, "cannot keep max_cost_usd, because a provider did not say what a turn used")
		case s.spent.cost >= limits.MaxCostUSD:
			return s.exhausted(journal.ReasonMaxCost, "have cost $%.4f, and max_cost_usd is %s", s.spent.cost, decimal(limits.MaxCostUSD))
		}
	}
	return nil
}

// takeTurn counts a turn before it is asked for, so that runs side by side cannot take too many.
func (s *Share) takeTurn() error {
	chain, unlock := s.lock()
	defer unlock()
	for _, s := range chain {
		if s.spent.turns >= s.limits.MaxTurns {
			return s.exhausted(journal.ReasonMaxTurns, "have used up max_turns = %d", s.limits.MaxTurns)
		}
	}
	for _, s := range chain {
		s.spent.turns++
	}
	return nil
}

// takeCalls counts as many of the wanted calls as the budgets allow, and returns how many that is.
func (s *Share) takeCalls(wanted int) (int, error) {
	chain, unlock := s.lock()
	defer unlock()
	for _, s := range chain {
		if limit := s.limits.MaxToolCalls; limit > 0 {
			wanted = min(wanted, limit-s.spent.calls)
		}
		if wanted <= 0 {
			return 0, s.exhausted(journal.ReasonMaxToolCalls, "want more calls than max_tool_calls = %d", s.limits.MaxToolCalls)
		}
	}
	for _, s := range chain {
		s.spent.calls += wanted
	}
	return wanted, nil
}

// bill counts what an event says that a request to a model has used.
func (s *Share) bill(event journal.Event) {
	if !journal.IsBilled(event) {
		return
	}
	chain, unlock := s.lock()
	defer unlock()
	for _, s := range chain {
		s.spent.bill(event.Usage.InputTokens+event.Usage.OutputTokens, event.Usage.CostUSD)
	}
}

// spentBy returns what counts against a run's own budgets.
func (s *Share) spentBy(run *journal.Record) spending {
	if s == nil {
		return spendingOf(run)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.spent
}

// MaxCostUSD returns a limit on the cost of this run or of one above it, or 0 if there is none.
func (s *Share) MaxCostUSD() float64 {
	for ; s != nil; s = s.above {
		if s.limits.MaxCostUSD > 0 {
			return s.limits.MaxCostUSD
		}
	}
	return 0
}
