package toolset

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/mcpclient"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// sessionKey names a server as its files now are, so that an edit gives it a new session.
func sessionKey(snapshot *layering.Snapshot, server *resources.Server) string {
	entry, _ := snapshot.Entry(resources.ID{Kind: resources.KindMCP, Name: server.Ref()})
	return server.Ref() + "@" + entry.Version
}

// connect starts, all at once, the scope's servers that are not running yet.
func (set *Set) connect(ctx context.Context, s *Scope) error {
	servers := slices.DeleteFunc(s.Servers(), func(server *resources.Server) bool {
		return set.sessions[sessionKey(s.Snapshot, server)] != nil
	})
	sessions := make([]*mcpclient.Session, len(servers))
	errs := make([]error, len(servers))
	var connecting sync.WaitGroup
	for i, server := range servers {
		connecting.Go(func() { sessions[i], errs[i] = s.openSession(ctx, server) })
	}
	connecting.Wait()

	if set.sessions == nil {
		set.sessions = map[string]*mcpclient.Session{}
	}
	for i, server := range servers {
		if errs[i] == nil {
			set.sessions[sessionKey(s.Snapshot, server)] = sessions[i]
		} else if set.lenient {
			s.host.Warn(errs[i].Error())
			errs[i] = nil
		}
	}
	return errors.Join(errs...)
}

// WithoutElicitation has the scope greet these servers as the first release did, so that they list the same tools.
func (s *Scope) WithoutElicitation(refs []string) {
	host := *s.host
	host.withoutElicitation = refs
	s.host = &host
}

// openSession connects to a trusted server, and holds it to its lock.
func (s *Scope) openSession(ctx context.Context, server *resources.Server) (*mcpclient.Session, error) {
	// Each check reads the server's program anew, which may have been edited since it was started.
	checkTrust := func() error {
		return cmp.Or(s.host.Trust.Check(trust.Server(s.Snapshot, server)), s.checkServerProgram(server))
	}
	if err := checkTrust(); err != nil {
		return nil, err
	}
	options := s.host.MCP()
	options.MayRestart = checkTrust
	options.Ask = journalled(options.Ask)
	options.WithoutElicitation = slices.Contains(s.host.withoutElicitation, server.Ref())
	session, err := mcpclient.ConnectLocked(ctx, server, options)
	if err != nil {
		return nil, err
	}
	for _, warning := range session.Warnings {
		s.host.Warn(warning)
	}
	return session, nil
}

// asker puts a server's question to a person.
type asker = func(context.Context, mcpclient.Question) mcpclient.Answer

// journalled records each question in the run whose call raised it. ask may be nil.
func journalled(ask asker) asker {
	return func(ctx context.Context, q mcpclient.Question) (answer mcpclient.Answer) {
		done := gate.AwaitPerson(ctx, q.Message)
		if ask != nil {
			answer = ask(ctx, q)
		}
		done(cmp.Or(answer.Action, "nobody"))
		return answer
	}
}

// Close ends the sessions, all at once.
func (set *Set) Close() {
	var closing sync.WaitGroup
	for _, session := range set.sessions {
		closing.Go(func() { session.Close() })
	}
	closing.Wait()
}
