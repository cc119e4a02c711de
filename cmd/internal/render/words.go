package render

import (
	"fmt"
	"time"
)

// Count returns "1 file" or "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Short abbreviates a hash.
func Short(hash string) string { return hash[:min(len(hash), 12)] }

// Duration returns d to the precision that a person cares about.
func Duration(d time.Duration) string {
	if d >= time.Second {
		return d.Round(100 * time.Millisecond).String()
	}
	return fmt.Sprintf("%dms", d.Milliseconds())
}

// Ago says how long ago a time was, roughly.
func Ago(t time.Time) string {
	switch since := time.Since(t); {
	case since < time.Minute:
		return fmt.Sprintf("%.0fs ago", max(0, since.Seconds()))
	case since < time.Hour:
		return fmt.Sprintf("%.0fm ago", since.Minutes())
	case since < 48*time.Hour:
		return fmt.Sprintf("%.0fh ago", since.Hours())
	}
	return t.Local().Format(time.DateOnly)
}
