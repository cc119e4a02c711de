package console

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
)

const (
	defaultUsageDays = 30
	// maxChartedAgents bounds the table of agents. The totals count them all.
	maxChartedAgents = 10
)

// usage is the page of what the models were used for.
type usage struct {
	Days    int
	Periods []int
	Charts  []chart
	// Agents are those that used the most tokens. OtherAgents counts the rest.
	Agents      []agentUsage
	OtherAgents int
	// ByDay has the days on which a model took a turn.
	ByDay []engine.UsageRow
	Total engine.UsageRow
}

type agentUsage struct {
	engine.UsageRow
	// Bars has one for each measure.
	Bars []bar
}

func (c *Console) showUsage(r *http.Request) (page, error) {
	days, _ := strconv.Atoi(r.FormValue("days")) // A missing or bad number gives the default.
	if !slices.Contains(usagePeriods(), days) {
		days = defaultUsageDays
	}
	journal, err := c.engine.Runs().Stamp(r.Context())
	if err != nil {
		return page{}, err
	}
	data, err := remember(c, fmt.Sprint("usage ", days, " ", journal), func() (usage, error) { return c.usageOf(r.Context(), days) })
	return page{template: "usage", Section: "usage", Title: "Usage", Data: data}, err
}

// usagePeriods returns the periods that the page offers, in days.
func usagePeriods() []int { return []int{7, defaultUsageDays, 90} }

func (c *Console) usageOf(ctx context.Context, days int) (usage, error) {
	data := usage{Days: days, Periods: usagePeriods()}
	year, month, today := time.Now().Date()
	since := time.Date(year, month, today-days+1, 0, 0, 0, 0, time.Local)
	byAgent, err := c.engine.Models().Usage(ctx, since, "agent")
	if len(byAgent) == 0 || err != nil {
		return data, err
	}
	data.addAgents(byAgent)
	data.ByDay, err = c.engine.Models().Usage(ctx, since, "day")
	for _, m := range measures() {
		data.Charts = append(data.Charts, m.byDay(data.ByDay, since, days, data.Total))
	}
	return data, err
}

func (u *usage) addAgents(rows []engine.UsageRow) {
	u.Total = render.TotalUsage(rows)
	for _, row := range rows {
		u.Total.Runs += row.Runs // A run has one agent, so none counts twice.
	}
	slices.SortStableFunc(rows, func(a, b engine.UsageRow) int { return cmp.Compare(tokensOf(b), tokensOf(a)) })
	shown := rows[:min(len(rows), maxChartedAgents)]
	u.OtherAgents = len(rows) - len(shown)
	for _, row := range shown {
		agent := agentUsage{UsageRow: row}
		for _, m := range measures() {
			agent.Bars = append(agent.Bars, m.bar(row, m.peak(shown)))
		}
		u.Agents = append(u.Agents, agent)
	}
}
