package watch

import "time"

// burst groups events that follow each other closely, so that they are handled once.
type burst struct {
	quiet time.Duration
	timer *time.Timer
	began time.Time
}

// due returns a channel that fires when the burst is over; nil if there is none.
func (b *burst) due() <-chan time.Time {
	if b.timer == nil {
		return nil
	}
	return b.timer.C
}

// extend starts or prolongs the burst. It returns false if the burst has already lasted for longestWait.
func (b *burst) extend() bool {
	if b.timer == nil {
		b.timer = time.NewTimer(b.quiet)
		b.began = time.Now()
		return true
	}
	if time.Since(b.began) >= longestWait {
		return false
	}
	b.timer.Reset(b.quiet)
	return true
}

func (b *burst) end() { b.timer = nil }
