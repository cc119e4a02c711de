package authority

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agt/agt/resources"
)

// schedule compares two versions of a schedule, and reports each change under the agent that it runs.
func (c *comparison) schedule(was, now *resources.Schedule) {
	c.scheduledRuns(was, now)
	if now != nil {
		c.onFailure(cmp.Or(was, &resources.Schedule{}), now)
	}
}

// onFailure compares the on_failure commands. It does so for a disabled schedule too, since that can
// be run by hand.
func (c *comparison) onFailure(was, now *resources.Schedule) {
	c.subject = resources.ID{Kind: resources.KindAgent, Name: now.Agent}
	key := at(now.Origin, "schedule", "on_failure")
	sameCommand := slices.Equal(was.OnFailureArgv(), now.OnFailureArgv())
	switch {
	case sameCommand:
		c.programs(resources.ID{Kind: resources.KindSchedule, Name: now.Name}, "reports a failure of the schedule "+now.Name, true, key)
	case len(now.OnFailureArgv()) == 0:
		c.narrow(key, "no longer runs %s when the schedule %s fails", was.OnFailureLine(), now.Name)
	default:
		c.widen(key, "now runs %s when the schedule %s fails", now.OnFailureLine(), now.Name)
	}
}

func (c *comparison) scheduledRuns(was, now *resources.Schedule) {
	ran, runs := was != nil && was.Enabled, now != nil && now.Enabled
	same := ran && runs && was.Agent == now.Agent
	if ran && !same {
		c.subject = resources.ID{Kind: resources.KindAgent, Name: was.Agent}
		where := at(cmp.Or(now, was).Origin, "schedule", "enabled")
		if now == nil && was.Override {
			c.widen(where, "is no longer covered by the schedule %s, which overrode the global one of that name", was.Name)
		} else {
			c.narrow(where, "no longer runs unattended on the schedule %s", was.Name)
		}
	}
	if !runs {
		return
	}
	c.subject = resources.ID{Kind: resources.KindAgent, Name: now.Agent}
	table := at(now.Origin, "schedule")
	if !same {
		c.widen(table.sub("agent"), "now runs unattended on the schedule %s (%s)", now.Name, times(now))
		return
	}
	if times(was) != times(now) {
		c.widen(table.sub("cron"), "now runs unattended at %s on the schedule %s (was %s)", times(now), now.Name, times(was))
	}
	if was.Worktree && !now.Worktree {
		c.widen(table.sub("worktree"), "now works on the project's own files on the schedule %s, and not on a branch", now.Name)
	} else if now.Worktree && !was.Worktree {
		c.narrow(table.sub("worktree"), "now works on a branch of its own on the schedule %s", now.Name)
	}
	if was.Input != now.Input {
		c.widen(table.sub("input"), "is given a different task by the schedule %s", now.Name)
	}
}

func times(s *resources.Schedule) string {
	return fmt.Sprintf("%q %s", strings.Join(strings.Fields(s.Cron), " "), s.Timezone)
}
