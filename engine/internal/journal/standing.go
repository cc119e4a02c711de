package journal

import "time"

// NeedsResume reports whether the run has stopped, can go on, and will not unless a person resumes it.
func (r *Record) NeedsResume() bool {
	stopped := !r.Live && (r.Status == Interrupted || r.Status == Waiting)
	canGoOn := r.Pin == nil || r.Pin.NotResumable == ""
	needsAnswer := r.Reason == ReasonQuestion || r.Reason == ReasonUncertain || len(r.TreeCallsWith(CallUncertain)) > 0
	return r.Kind == KindDirect && stopped && canGoOn && !needsAnswer
}

// ActiveAt returns Active plus the time that the current turn or call has taken by now.
func (r *Record) ActiveAt(now time.Time) time.Duration {
	if !r.Live || r.Status != Running || r.openInputs > 0 {
		return r.Active
	}
	return r.Active + max(0, now.Sub(r.UpdatedAt))
}
