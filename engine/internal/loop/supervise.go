package loop

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/secret"
)

const cancelPollInterval = 500 * time.Millisecond

// Stop is why a run stops. As an error, it unwinds whatever the run is doing.
type Stop struct {
	Status journal.Status
	Reason string
	// Text is the output of a completed run, and otherwise says what happened.
	Text string
}

func (s Stop) Error() string { return s.Text }

func failed(reason, format string, args ...any) Stop {
	return Stop{Status: journal.Failed, Reason: reason, Text: fmt.Sprintf(format, args...)}
}

// Supervisor holds a run to its time budget, heeds a request to cancel it,
// and records how it stops, whatever advances it.
type Supervisor struct {
	Owner   *journal.Owner
	Secrets *secret.Set
	// Timeout bounds the run's active time, over all its resumes.
	Timeout time.Duration
	// OnEvent, if set, sees each event after the run has taken it in.
	OnEvent func(*journal.Record, journal.Event)
}

// Supervise appends the opening events and calls advance, keeping run current
// with all that is appended. It fails only if the journal does. When ctx ends,
// the run is interrupted.
func (s Supervisor) Supervise(ctx context.Context, run *journal.State, opening []journal.Event, advance func(context.Context) (Stop, error)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timedOut := failed(journal.ReasonTimeout, "it has no answer after timeout_seconds = %.0f", s.Timeout.Seconds())
	clock := time.AfterFunc(s.Timeout, func() { cancel(timedOut) })
	defer clock.Stop()
	s.Owner.Observe = func(e journal.Event) {
		run.Apply(e)
		switch {
		case !run.ClockRuns():
			clock.Stop()
		case run.Active >= s.Timeout:
			cancel(timedOut)
		default:
			clock.Reset(s.Timeout - run.Active)
		}
		if s.OnEvent != nil {
			s.OnEvent(&run.Record, e)
		}
	}
	if err := s.Owner.Append(ctx, opening...); err != nil {
		return err
	}
	s.heedCancel(ctx, cancel)
	go func() {
		poll := time.NewTicker(cancelPollInterval)
		defer poll.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-poll.C:
				s.heedCancel(ctx, cancel)
			}
		}
	}()

	stop, err := advance(ctx)
	if err != nil && !errors.As(err, &stop) && !errors.As(context.Cause(ctx), &stop) {
		if ctx.Err() == nil || errors.Is(err, journal.ErrLost) {
			return err
		}
		stop = Stop{Status: journal.Interrupted, Reason: journal.ReasonSignal, Text: "it was stopped by a signal"}
	}
	// A request to cancel outranks any stop that would leave the run open.
	if s.heedCancel(context.WithoutCancel(ctx), cancel) && !stop.Status.Final() {
		stop = Cancelled()
	}
	return s.Owner.Stop(ctx, stop.Status, stop.Reason, s.Secrets.Redact(stop.Text))
}

// heedCancel ends the run's context if someone has asked to cancel the run, and
// reports whether they have. It ignores a journal that cannot be read: the next append will report that.
func (s Supervisor) heedCancel(ctx context.Context, cancel context.CancelCauseFunc) bool {
	requested, _ := s.Owner.CancelRequested(ctx)
	if requested {
		cancel(Cancelled())
	}
	return requested
}

// Cancelled is the stop of a run that a person has cancelled.
func Cancelled() Stop {
	return Stop{Status: journal.Cancelled, Reason: journal.ReasonCancelled, Text: "a person cancelled it"}
}

// Drained is the stop of a run whose worker was asked to stop.
func Drained() Stop {
	return Stop{Status: journal.Interrupted, Reason: journal.ReasonSignal, Text: "its worker was asked to stop"}
}
