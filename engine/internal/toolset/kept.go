package toolset

import (
	"github.com/agt/agt/engine/internal/mcpclient"
	"github.com/agt/agt/engine/internal/trust"
)

// Kept holds MCP servers between one run and the next, so that they keep their
// state. It serves one run at a time. The zero value is ready, and a nil one keeps nothing.
type Kept struct{ servers Set }

// Close stops the servers. The next run starts them anew.
func (k *Kept) Close() {
	k.servers.Close()
	k.servers = Set{}
}

// Adopt gives an empty set the kept servers that its scope still uses. It stops
// the others, and those whose definition or program has changed.
func (set *Set) Adopt(k *Kept, s *Scope) {
	if k == nil {
		return
	}
	set.sessions = map[string]*mcpclient.Session{}
	set.startedAs = map[string]*trust.Item{}
	for _, server := range s.Servers() {
		key := sessionKey(s.Snapshot, server)
		session := k.servers.sessions[key]
		startedAs := k.servers.startedAs[key]
		if session == nil || session.Ended() || digestOf(startedAs) != digestOf(trust.Server(s.Snapshot, server)) {
			continue
		}
		set.sessions[key] = session
		set.startedAs[key] = startedAs
		delete(k.servers.sessions, key)
	}
	k.Close()
}

// Release is Close, but leaves the servers running if there is a k to keep them.
func (set *Set) Release(k *Kept) {
	if k == nil {
		set.Close()
		return
	}
	k.servers = Set{sessions: set.sessions, startedAs: set.startedAs}
}

func digestOf(item *trust.Item) string {
	if item == nil {
		return ""
	}
	return item.Digest
}
