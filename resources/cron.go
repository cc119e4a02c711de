package resources

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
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
	if err != nil {
		return time.Time{}
	}
	zone, err := time.LoadLocation(s.Timezone)
	if err != nil {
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
	// Search in UTC, where no hour is skipped or repeated, and then move the result to the zone.
	for wall := parsed.Next(wallClock(after)); !wall.IsZero(); wall = parsed.Next(wall) {
		due := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), 0, 0, zone)
		// If the clocks skip this time, time.Date may return one before the gap. Move it past the gap.
		skipped := max(wall.Sub(wallClock(due)), 0)
		due = due.Add(skipped)
		if due.After(after) {
			return due
		}
	}
	return time.Time{}
}

// wallClock returns t's local date and time of day, as a time in UTC.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

func parseCron(text string) (cron.Schedule, error) {
	const maxLength = 1000
	if len(text) > maxLength {
		return nil, fmt.Errorf("a cron expression can have at most %d characters", maxLength)
	}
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
		span, stepText, _ := strings.Cut(part, "/")
		if span == "7" || span == "7-7" {
			parts[i] = "0"
			continue
		}
		from, endsOnSunday := strings.CutSuffix(span, "-7")
		if !endsOnSunday {
			continue
		}
		parts[i] = strings.Replace(part, "-7", "-6", 1)
		if stepText == "" || stepsToSunday(from, stepText) {
			parts[i] += ",0"
		}
	}
	return strings.Join(parts, ",")
}

// stepsToSunday reports whether steps from a day of the week land on day 7.
func stepsToSunday(from, stepText string) bool {
	first := slices.Index([]string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}, strings.ToLower(from))
	if number, err := strconv.Atoi(from); err == nil {
		first = number
	}
	// The parser reports a step that is not a positive number.
	step, _ := strconv.Atoi(stepText)
	return step > 0 && (7-first)%step == 0
}
