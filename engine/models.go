package engine

import (
	"context"
	"time"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/manage"
	"github.com/agt/agt/engine/internal/models"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/resources"
)

type (
	// ModelListing is the Models that a provider has, with a Warning if the Current one has a shutdown date.
	ModelListing = models.Listing
	// ModelTest says whether a model is OK, and otherwise which Step failed with what Error.
	ModelTest = models.TestResult
	// UsageRow adds up the runs, tokens and cost of one agent, model or day.
	UsageRow = journal.UsageRow
	// EditModel is the [Edit] that gives an Alias another Model, keeping comments and layout.
	EditModel = manage.UseModel
)

// EventFallback says that the event's Model takes a turn which another could not. Its Text says why.
const EventFallback = journal.EventFallback

// Models asks the providers of the project's models, and tells what they have been used for.
type Models struct{ engine *Engine }

// Models returns the model service.
func (e *Engine) Models() Models { return Models{e} }

// List asks the provider of the model with this alias which models it has.
func (m Models) List(ctx context.Context, alias string) (*ModelListing, error) {
	chain, err := m.trusted(ctx, alias)
	if err != nil {
		return nil, err
	}
	return m.engine.models.List(ctx, chain)
}

// Test sends one small request that should come back as a tool call. It uses no
// fallback and records nothing. An error means that the test could not begin.
func (m Models) Test(ctx context.Context, alias string) (*ModelTest, error) {
	chain, err := m.trusted(ctx, alias)
	if err != nil {
		return nil, err
	}
	return m.engine.models.Test(ctx, chain), nil
}

func (m Models) trusted(ctx context.Context, alias string) (models.Chain, error) {
	snapshot := m.engine.Snapshot()
	chain, err := models.Choose(snapshot, alias)
	if err != nil {
		return chain, err
	}
	return chain, m.engine.trust.Require(ctx, trust.Model(snapshot, alias))
}

// Usage adds up the turns taken since a time, by "agent", "model" or "day".
func (m Models) Usage(ctx context.Context, since time.Time, by string) ([]UsageRow, error) {
	grouping := journal.Grouping(by)
	if grouping != journal.ByAgent && grouping != journal.ByModel && grouping != journal.ByDay {
		return nil, resources.CodeUsage.Errorf("usage cannot be grouped by %q", by).WithHint("use agent, model or day")
	}
	j, err := m.engine.existingJournal(ctx)
	if j == nil {
		return []UsageRow{}, err
	}
	return j.Usage(ctx, since, grouping)
}
