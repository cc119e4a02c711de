package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/mcpclient"
	"github.com/agt/agt/engine/internal/proc"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/resources"
)

// Check is one finding of [Engine.Doctor].
type Check struct {
	Name string `json:"name"`
	// Status is "ok", "warning" or "error".
	Status  string `json:"status"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
}

func passed(name, format string, args ...any) Check {
	return Check{Name: name, Status: "ok", Message: fmt.Sprintf(format, args...)}
}

func warned(name, hint, format string, args ...any) Check {
	return Check{Name: name, Status: "warning", Message: fmt.Sprintf(format, args...), Hint: hint}
}

// or returns the check, unless err says that it failed.
func (c Check) or(err error) Check {
	if err == nil {
		return c
	}
	c.Status, c.Message, c.Hint = "error", err.Error(), ""
	if known, ok := errors.AsType[*resources.Error](err); ok {
		c.Hint = known.Hint
	}
	return c
}

// Doctor checks that this machine has what the project needs. It starts no
// server, calls no model and creates nothing.
func (e *Engine) Doctor(ctx context.Context) []Check {
	snapshot := e.Snapshot()
	checks := []Check{e.checkResources(), e.checkTrust(), e.checkProgram("git", "commit and the git tools need it")}
	for _, alias := range slices.Sorted(maps.Keys(snapshot.Config.Models)) {
		m := snapshot.Config.Models[alias]
		_, err := e.newModel(m)
		checks = append(checks, passed("model "+alias, "%s", resources.Mask(strings.Join(strings.Fields(m.Provider+" "+m.Model+" "+m.BaseURL), " "))).or(err))
	}
	for _, ref := range slices.Sorted(maps.Keys(snapshot.Servers)) {
		if server := snapshot.Servers[ref]; !server.Disabled {
			checks = append(checks, passed("server "+ref, "%s", server.Target()).or(mcpclient.Check(server, e.mcpOptions())))
		}
	}
	for _, agent := range snapshot.Agents {
		if agent.Harness != "" {
			checks = append(checks, e.checkProgram(agent.Harness, "agent "+agent.Name+" needs it"))
			break
		}
	}
	checks = append(append(checks, e.checkSources(ctx)...), e.checkJournal(ctx))
	for i := range checks {
		checks[i].Message = e.Redact(checks[i].Message)
	}
	return checks
}

func (e *Engine) checkResources() Check {
	const name, hint = "resources", "`agt validate` shows each"
	switch problems, count := e.Resources().Validate(), len(e.Snapshot().Entries); {
	case problems.HasErrors():
		return Check{Name: name}.or(refuse("invalid", hint, "some files have errors"))
	case len(problems) > 0:
		return warned(name, hint, "some files have warnings")
	case count == 0:
		return warned(name, "`agt init` sets up a project", "there are none in %s", e.project.Root)
	default:
		return passed(name, "%d valid, in %s", count, e.project.Root)
	}
}

func (e *Engine) checkTrust() Check {
	missing, err := e.Trust().missing(trust.All(e.Snapshot())...)
	if len(missing) == 0 || err != nil {
		return passed("trust", "nothing is left to trust").or(err)
	}
	var ids []string
	for _, item := range missing {
		ids = append(ids, item.ID)
	}
	return warned("trust", "`agt trust` shows what they ask for", "not trusted: %s", strings.Join(ids, ", "))
}

func (e *Engine) checkProgram(name, why string) Check {
	path, err := proc.LookPath(name, e.project.Root, e.options.Environ)
	if err != nil {
		return warned(name, "install it: "+why, "it is not on PATH")
	}
	return passed(name, "%s", path)
}

func (e *Engine) checkSources(ctx context.Context) (checks []Check) {
	sources, err := e.Knowledge().Sources(ctx)
	if err != nil {
		return []Check{Check{Name: "index"}.or(err)}
	}
	for _, s := range sources {
		switch name := "source " + s.Name; {
		case s.SyncedAt.IsZero():
			checks = append(checks, warned(name, "run `agt sync`", "it has never been synced"))
		case !s.Healthy:
			checks = append(checks, warned(name, "run `agt sync`", "%s", s.Problem))
		case s.Documents == 0:
			checks = append(checks, warned(name, "check its root and globs", "it has no documents"))
		default:
			checks = append(checks, passed(name, "documents: %d", s.Documents))
		}
	}
	return checks
}

func (e *Engine) checkJournal(ctx context.Context) Check {
	const name = "journal"
	if err := e.project.CheckDataDir(); err != nil && !errors.Is(err, os.ErrNotExist) {
		return Check{Name: name}.or(err)
	}
	if !e.Trust().covers(trust.Database(e.Snapshot())) {
		return warned(name, "run `agt trust`", "it is not opened until its place is trusted")
	}
	runs, err := e.Runs().list(ctx, journal.Filter{Open: true})
	stalled := slices.DeleteFunc(runs, func(run *Run) bool {
		return run.Kind == journal.KindServed || run.Status != journal.Waiting && run.Status != journal.Interrupted
	})
	if len(stalled) > 0 {
		return warned(name, "`agt agent history` lists them", "runs that are waiting or interrupted: %d", len(stalled))
	}
	return passed(name, "no run is waiting or interrupted").or(err)
}
