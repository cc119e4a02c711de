package resources

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone files

	"github.com/robfig/cron/v3"
)

// Next returns the first time after the given one that the schedule is due, or
// the zero time if it is not valid. When clocks change, a schedule that names
// its hours is still due exactly once for each. "@every" counts from a fixed
// instant, so that all machines agree.
func (s *Schedule) Next(after time.Time) time.Time {
	parsed, err := parseCron(s.Cron)
	zone, zoneErr := time.LoadLocation(s.Timezone)
	if err != nil || zoneErr != nil {
		return time.Time{}
	}
	after = after.In(zone)
	if every, ok := parsed.(cron.ConstantDelaySchedule); ok {
		return after.Truncate(every.Delay).Add(every.Delay)
	}
	const allHours = 1<<24 - 1
	if spec, ok := parsed.(*cron.SpecSchedule); ok && spec.Hour&allHours == allHours {
		return parsed.Next(after)
	}
	for wall := parsed.Next(wallClock(after)); !wall.IsZero(); wall = parsed.Next(wall) {
		due := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), 0, 0, zone)
		due = due.Add(max(wall.Sub(wallClock(due)), 0)) // past a time that the clocks skip
		if due.After(after) {
			return due
		}
	}
	return time.Time{}
}

// wallClock returns the time at which a clock in UTC shows what t's does.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

func parseCron(text string) (cron.Schedule, error) {
	if strings.Contains(text, "TZ=") {
		return nil, errors.New("give the time zone in the timezone key")
	}
	fields := strings.Fields(text)
	if len(fields) == 5 {
		fields[4] = sundayAsZero(fields[4])
	}
	parsed, err := cron.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		return nil, fmt.Errorf("%q is not a cron expression: %w", text, err)
	}
	if parsed.Next(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return nil, fmt.Errorf("%q names a day that never comes", text)
	}
	return parsed, nil
}

// sundayAsZero rewrites the 7 that crontabs allow for Sunday and the parser does not.
func sundayAsZero(days string) string {
	parts := strings.Split(days, ",")
	for i, part := range parts {
		if part == "7" {
			parts[i] = "0"
		} else if from, ok := strings.CutSuffix(part, "-7"); ok {
			parts[i] = from + "-6,0"
		}
	}
	return strings.Join(parts, ",")
}
