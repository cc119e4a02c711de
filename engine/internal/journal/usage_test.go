package journal

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agt/agt/engine/model"
)

func turnOf(name string, cost *float64) Event {
	return Event{Type: EventTurn, Model: name, Usage: model.Usage{InputTokens: 10, OutputTokens: 2, CostUSD: cost}}
}

func wantUsage(t *testing.T, j *Journal, since time.Time, by Grouping, want ...UsageRow) {
	t.Helper()
	got := must(j.Usage(t.Context(), since, by))
	if diff := cmp.Diff(append([]UsageRow{}, want...), got); diff != "" {
		t.Errorf("usage by %s (-want +got):\n%s", by, diff)
	}
}

func testUsage(t *testing.T, open func() *Journal) {
	j := open()
	priced := create(t, j)
	check(t, priced.Append(t.Context(), turnOf("a", new(0.1)), turnOf("a", new(0.2))))
	priced.Release()
	between := time.Now()
	mixed := create(t, j)
	check(t, mixed.Append(t.Context(), turnOf("b", nil), turnOf("a", new(0.5))))
	mixed.Release()

	if cost := load(t, j, priced.ID).Usage.CostUSD; cost == nil || *cost != 0.3 {
		t.Errorf("two priced turns cost %v, want exactly 0.3", cost)
	}
	if cost := load(t, j, mixed.ID).Usage.CostUSD; cost != nil {
		t.Errorf("a run with an unpriced turn costs %v", *cost)
	}
	wantUsage(t, j, time.Time{}, ByAgent,
		UsageRow{Key: "scribe", Runs: 2, InputTokens: 40, OutputTokens: 8, CostUSD: new(0.8), UnpricedTurns: 1})
	wantUsage(t, j, time.Time{}, ByModel,
		UsageRow{Key: "a", Runs: 2, InputTokens: 30, OutputTokens: 6, CostUSD: new(0.8)},
		UsageRow{Key: "b", Runs: 1, InputTokens: 10, OutputTokens: 2, UnpricedTurns: 1})
	day := load(t, j, mixed.ID).UpdatedAt.Local().Format(time.DateOnly)
	wantUsage(t, j, between, ByDay,
		UsageRow{Key: day, Runs: 1, InputTokens: 20, OutputTokens: 4, CostUSD: new(0.5), UnpricedTurns: 1})

	check(t, j.Delete(t.Context(), mixed.ID))
	wantUsage(t, j, between, ByAgent)
}

func testUsageAfterMigration(t *testing.T, open func() *Journal) {
	j := open()
	owner := create(t, j)
	check(t, owner.Append(t.Context(), Event{Type: EventPinned, Pin: &Pin{Model: "openai/old"}}))
	for range 60 {
		check(t, owner.Append(t.Context(), turnOf("", nil)))
	}
	owner.Release()
	check(t, j.driver.transact(t.Context(), write, func(tx tx) error {
		_, damaged := tx.exec(`UPDATE events SET event = '{"type":"turn", broken' WHERE seq = 2`)
		_, emptied := tx.exec(`DELETE FROM turns`)
		return errors.Join(damaged, emptied, indexOldTurns(tx))
	}))
	wantUsage(t, j, time.Time{}, ByModel,
		UsageRow{Key: "openai/old", Runs: 1, InputTokens: 590, OutputTokens: 118, UnpricedTurns: 59})
}

// BenchmarkUsage adds up 10,000 runs of five turns.
func BenchmarkUsage(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) {
		j := must(OpenSQLite(b.Context(), filepath.Join(b.TempDir(), "journal.sqlite")))
		defer j.Close()
		benchmarkUsage(b, j)
	})
	if os.Getenv("AGT_TEST_POSTGRES") != "" {
		b.Run("postgres", func(b *testing.B) { benchmarkUsage(b, newPostgres(b)()) })
	}
}

func benchmarkUsage(b *testing.B, j *Journal) {
	const runs = 10_000
	check(b, j.driver.transact(b.Context(), write, func(t tx) error {
		for i := range runs {
			id := newID()
			turn := turnOf("a", new(0.01))
			turn.Time = time.Now().Add(-time.Duration(i) * time.Hour)
			var rows [][]any
			for seq := range int64(5) {
				rows = append(rows, turnRow(id, seq, "scribe", turn))
			}
			if err := insertTurns(t, rows...); err != nil {
				return err
			}
		}
		return nil
	}))
	for b.Loop() {
		if rows := must(j.Usage(b.Context(), time.Time{}, ByAgent)); rows[0].Runs != runs {
			b.Fatalf("counted %d runs", rows[0].Runs)
		}
	}
}
