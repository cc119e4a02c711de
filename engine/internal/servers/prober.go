package servers

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agt/agt/engine/internal/mcpclient"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/layering/watch"
	"github.com/agt/agt/resources"
)

// slowStart is how long a server may take before its probe counts as slow.
const slowStart = 3 * time.Second

// Prober probes servers again as their files change. A probe never holds up the
// watch, and a newer save of the same server abandons it.
type Prober struct {
	Host Host
	// All probes every server that changes, if it is trusted.
	All bool
	// Follow names servers that are probed whether they are trusted or not.
	Follow []string
	// Report gets each probe's outcome. Slow is told of a probe that is taking long,
	// with the last lines that its server has logged. They are called concurrently.
	Report func(Outcome)
	Slow   func(ref string, logged []string)

	subjects map[string]*subject
	running  sync.WaitGroup
}

// Outcome is what one probe found, beside what the last good one did.
type Outcome struct {
	Server string
	// Report is nil if there is an Err.
	Report *Report
	Err    error
	// Before is the last good report, or nil.
	Before *Report
	// Drift is the tools' difference from Before, or else from the lock.
	Drift []mcpclient.Drift
}

// subject is one server under watch.
type subject struct {
	abandon context.CancelFunc
	// done is closed when the newest probe's process has ended.
	done chan struct{}

	mu sync.Mutex
	// last is the last good report, and version that of the definition which gave it.
	last      *Report
	version   string
	untrusted bool
	echoes    echoes
}

func (p *Prober) covers(ref string) bool { return p.All || slices.Contains(p.Follow, ref) }

// Globs returns the patterns of the covered servers' sources.
func (p *Prober) Globs(snapshot *layering.Snapshot) (globs []string) {
	for ref, server := range snapshot.Servers {
		if p.covers(ref) && !server.Disabled {
			globs = append(globs, server.Watch...)
		}
	}
	return globs
}

// Take starts the probes that an event calls for. It takes one event at a time.
func (p *Prober) Take(ctx context.Context, event watch.Event) {
	if p.subjects == nil {
		p.subjects = map[string]*subject{}
	}
	snapshot := event.Snapshot
	for ref, s := range p.subjects {
		if snapshot.Servers[ref] == nil {
			s.abandon()
			delete(p.subjects, ref)
		}
	}
	for _, ref := range slices.Sorted(maps.Keys(snapshot.Servers)) {
		if p.covers(ref) && p.isDue(event, snapshot.Servers[ref]) {
			p.start(ctx, snapshot, snapshot.Servers[ref])
		}
	}
}

// Close abandons the probes, and returns when their processes have ended.
func (p *Prober) Close() {
	for _, s := range p.subjects {
		s.abandon()
	}
	p.running.Wait()
}

// redefines reports whether a change gave a server a new, valid definition.
func redefines(snapshot *layering.Snapshot, change watch.Change) bool {
	entry, _ := snapshot.Entry(change.ID)
	return change.Kind == resources.KindMCP && !change.Cosmetic && entry.Valid && !entry.Stale
}

func (p *Prober) isDue(event watch.Event, server *resources.Server) bool {
	snapshot := event.Snapshot
	for _, change := range event.Changed {
		if change.Name == server.Ref() && redefines(snapshot, change) {
			return true
		}
	}
	if server.Disabled {
		return false
	}
	sources := sourcesOf(server, snapshot.Project)
	if event.Kind == watch.Ready {
		// The first save needs something to be compared with.
		return slices.Contains(p.Follow, server.Ref()) || sources.exist()
	}
	s := cmp.Or(p.subjects[server.Ref()], &subject{})
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, file := range event.Files {
		if sources.include(file) && !s.echoes.isEcho(snapshot.Project.Abs(file)) {
			return true
		}
	}
	return s.untrusted && p.Host.Trust.Covers(trust.Server(snapshot, server))
}

// start replaces the server's probe, if it has one. Two of its processes never run at once.
func (p *Prober) start(ctx context.Context, snapshot *layering.Snapshot, server *resources.Server) {
	s := p.subjects[server.Ref()]
	if s == nil {
		s = &subject{}
		p.subjects[server.Ref()] = s
	} else {
		s.abandon()
	}
	previous := s.done
	done := make(chan struct{})
	s.done = done
	ctx, abandon := context.WithCancel(ctx)
	s.abandon = abandon
	p.running.Go(func() {
		defer close(done)
		defer abandon()
		if previous != nil {
			<-previous
		}
		if ctx.Err() == nil {
			p.probe(ctx, snapshot, server, s)
		}
	})
}

func (p *Prober) probe(ctx context.Context, snapshot *layering.Snapshot, server *resources.Server, s *subject) {
	report := func(report *Report, err error) {
		if ctx.Err() == nil {
			p.Report(s.advance(server, report, err))
		}
	}
	if !slices.Contains(p.Follow, server.Ref()) {
		if err := p.Host.Trust.Require(ctx, trust.Server(snapshot, server)); err != nil {
			report(nil, withFollowHint(err, server))
			return
		}
	}
	s.noteProcess(true)
	defer s.noteProcess(false)
	var logged lastLines
	host := p.Host
	host.MCP.Trace = logged.add
	slow := time.AfterFunc(slowStart, func() { p.Slow(server.Ref(), logged.get()) })
	found, stop, err := host.Probe(ctx, server)
	slow.Stop()
	report(found, err)
	stop()
}

// lastLines keeps the end of what a server writes beside its messages.
type lastLines struct {
	mu    sync.Mutex
	lines []string
}

func (l *lastLines) add(line mcpclient.TraceLine) {
	const most = 5
	l.mu.Lock()
	defer l.mu.Unlock()
	if line.Kind == mcpclient.TraceStderr || line.Kind == mcpclient.TraceStray {
		l.lines = append(l.lines[max(0, len(l.lines)+1-most):], line.Text)
	}
}

func (l *lastLines) get() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.lines)
}

func withFollowHint(err error, server *resources.Server) error {
	if resources.CodeOf(err) != resources.CodeUntrusted {
		return err
	}
	return resources.CodeUntrusted.Errorf("%v", err).
		WithHint("run `agt trust`; or if you are the one editing it, `agt watch --follow " + server.Ref() + "`")
}

func (s *subject) noteProcess(running bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if running {
		s.untrusted = false
	}
	s.echoes.noteProcess(running)
}

// advance records a probe's result, and compares it with the last good one.
func (s *subject) advance(server *resources.Server, report *Report, err error) Outcome {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.untrusted = resources.CodeOf(err) == resources.CodeUntrusted
	outcome := Outcome{Server: server.Ref(), Report: report, Err: err, Before: s.last}
	if err != nil {
		// This definition has worked before, so the error should not point at it.
		if s.version == server.Origin.Version && strings.Contains(resources.HintOf(err), server.Origin.File) {
			outcome.Err = resources.CodeOf(err).Errorf("%v", err)
		}
		return outcome
	}
	var known []resources.RemoteTool
	if s.last != nil {
		known = s.last.Tools
	} else if server.Lock != nil {
		known = server.Lock.Tools
	}
	outcome.Drift = mcpclient.Compare(known, report.Tools)
	s.last = report
	s.version = server.Origin.Version
	return outcome
}
