package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// age is a flag for a length of time. Besides Go durations it takes days (30d), weeks (2w),
// and a past date, which means the time since then.
type age time.Duration

func (a *age) UnmarshalText(text []byte) error {
	d, err := time.ParseDuration(string(text))
	for suffix, unit := range map[string]time.Duration{"d": day, "w": 7 * day} {
		if number, ok := strings.CutSuffix(string(text), suffix); ok {
			const bits = 13 // Few enough that this many weeks cannot overflow a Duration.
			var n uint64
			n, err = strconv.ParseUint(number, 10, bits)
			d = time.Duration(n) * unit
		}
	}
	if date, dateErr := time.ParseInLocation(time.DateOnly, string(text), time.Local); dateErr == nil {
		d, err = time.Since(date), nil
	}
	if err != nil || d < 0 {
		return fmt.Errorf("%q is not a length of time such as 90m, 12h, 30d or 2w, nor a past date such as 2026-01-31", text)
	}
	*a = age(d)
	return nil
}
