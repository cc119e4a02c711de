package authority

import (
	"slices"
	"strings"

	"github.com/agt/agt/resources"
)

func shortRef(ref string) string { return strings.TrimPrefix(ref, resources.DefaultCategory+"/") }

// servers compares the servers that a subject starts. Starting one is
// authority in itself, whatever may be called on it.
func (c *comparison) servers(was, now *holding, explained map[shift]bool) {
	for _, ref := range keys(was.servers, now.servers) {
		wasUse, had := was.servers[ref]
		nowUse, has := now.servers[ref]
		switch {
		case !has:
			where := now.list(wasUse.where)
			if server, ok := now.state.snapshot.Server(ref); ok && server.Disabled {
				where = at(server.Origin, "disabled")
			}
			c.narrow(where, "no longer uses the server %s", ref)
			continue
		case nowUse.server == nil && (!had || wasUse.server != nil):
			c.widen(nowUse.where, "now uses %s, a server %s", ref, outside)
		case nowUse.server == nil:
		case wasUse.server == nil:
			where := nowUse.where
			if old, ok := was.state.snapshot.Server(ref); had || ok && old.Disabled {
				where = at(nowUse.server.Origin, "disabled")
			}
			c.widen(where, "now uses the server %s, from %s%s", ref, launch(nowUse.server), confinement(nowUse.server))
		default:
			c.server(wasUse.server, nowUse.server)
			c.sandbox(wasUse.server.Sandbox, nowUse.server.Sandbox, "the server "+ref, at(nowUse.server.Origin, "sandbox"))
			c.lock(wasUse.server, nowUse.server)
			c.roots(wasUse.server, nowUse.server)
			c.instructions(wasUse.server, nowUse.server)
		}
		if nowUse.server != nil {
			c.unpinned(was, now, ref, explained)
		}
	}
}

func launch(server *resources.Server) string {
	if server.Transport == resources.TransportStdio {
		return "the command " + commandLine(server)
	}
	return server.Masked().URL
}

func confinement(server *resources.Server) string {
	if server.Sandbox == nil {
		return ""
	}
	return ", in a sandbox that " + server.Sandbox.String()
}

func commandLine(server *resources.Server) string {
	masked := server.Masked()
	parts := []string{word(masked.Command)}
	for _, arg := range masked.Args {
		parts = append(parts, word(arg))
	}
	return "`" + strings.Join(parts, " ") + "`"
}

// server compares how a server is started or reached. None of it has a rank:
// even a variable that is dropped may have been what held the server back.
func (c *comparison) server(was, now *resources.Server) {
	ref, entry := now.Ref(), at(now.Origin)
	for _, part := range []struct {
		key  string
		same bool
	}{{"command", was.Command == now.Command}, {"url", was.URL == now.URL}, {"args", slices.Equal(was.Args, now.Args)}} {
		if !part.same {
			c.widen(entry.sub(part.key), "now gets the server %s from %s (was %s)", ref, launch(now), launch(was))
			break
		}
	}
	if was.Transport != now.Transport && was.URL == now.URL {
		c.widen(entry.sub("type"), "now reaches the server %s by %s (was %s)", ref, now.Transport, was.Transport)
	}
	if was.Cwd != now.Cwd && was.Cwd != "" && now.Cwd != "" {
		c.widen(entry.sub("cwd"), "now starts the server %s in %s (was %s)", ref, word(now.Cwd), word(was.Cwd))
	}
	if was.BearerTokenEnvVar != now.BearerTokenEnvVar {
		c.widen(entry.sub("bearer_token_env_var"), "now sends the server %s %s (was %s)", ref, token(now), token(was))
	}
	if was.OAuth.String() != now.OAuth.String() {
		c.widen(entry.sub("oauth"), "now logs in to the server %s as %s (was %s)", ref, now.OAuth, was.OAuth)
	}
	if was.Origin.Version != now.Origin.Version {
		a, b := was.Masked(), now.Masked()
		c.settings(ref, "the variable", was.Env, now.Env, a.Env, b.Env, entry.sub("env"))
		c.settings(ref, "the header", was.HTTPHeaders, now.HTTPHeaders, a.HTTPHeaders, b.HTTPHeaders, entry.sub("http_headers"))
		c.settings(ref, "the variable for the header", was.EnvHTTPHeaders, now.EnvHTTPHeaders, a.EnvHTTPHeaders, b.EnvHTTPHeaders, entry.sub("env_http_headers"))
	}
	sameCommand := was.Command == now.Command && slices.Equal(was.Args, now.Args) && was.Cwd == now.Cwd
	c.programs(resources.ID{Kind: resources.KindMCP, Name: ref}, "starts the server "+ref, sameCommand, entry.sub("args"))
}

func token(server *resources.Server) string {
	if server.BearerTokenEnvVar == "" {
		return "no token"
	}
	return "the token in " + server.BearerTokenEnvVar
}

// settings compares two maps by their values, and shows the masked ones.
func (c *comparison) settings(ref, noun string, was, now, wasShown, nowShown map[string]string, table place) {
	for _, key := range keys(was, now) {
		a, had := was[key]
		b, has := now[key]
		switch {
		case !has:
			c.widen(table, "no longer gives the server %s %s %s", ref, noun, word(key))
		case !had:
			c.widen(table.sub(key), "now gives the server %s %s %s = %s", ref, noun, word(key), word(nowShown[key]))
		case a != b:
			c.widen(table.sub(key), "now gives the server %s %s %s = %s (was %s)", ref, noun, word(key), word(nowShown[key]), word(wasShown[key]))
		}
	}
}

func (c *comparison) lock(was, now *resources.Server) {
	switch {
	case was.Lock != nil && now.Lock == nil:
		c.widen(at(was.Lock.Origin), "is no longer held to pinned tools of the server %s", now.Ref())
	case was.Lock == nil && now.Lock != nil:
		c.narrow(at(now.Lock.Origin), "is now held to the pinned tools of the server %s", now.Ref())
	}
}

// roots compares the folders that a server is offered. A server that is offered
// none may fall back on folders of its own, so losing the last one widens too.
func (c *comparison) roots(was, now *resources.Server) {
	where := at(now.Origin, "roots")
	added := uncovered(now.Roots, was.Roots, equal)
	dropped := uncovered(was.Roots, now.Roots, equal)
	if len(added) > 0 {
		c.widen(where, "now offers the server %s the roots %s", now.Ref(), words(added))
	}
	switch {
	case len(dropped) == 0:
	case len(now.Roots) == 0:
		c.widen(where, "no longer offers the server %s any roots, which leaves it to its own folders", now.Ref())
	default:
		c.narrow(where, "no longer offers the server %s the roots %s", now.Ref(), words(dropped))
	}
}

// instructions compares what a server itself may tell the model.
func (c *comparison) instructions(was, now *resources.Server) {
	where := at(now.Origin, "instructions")
	switch {
	case now.Instructions && !was.Instructions:
		c.widen(where, "now takes instructions from the server %s", now.Ref())
	case was.Instructions && !now.Instructions:
		c.narrow(where, "no longer takes instructions from the server %s", now.Ref())
	case !now.Instructions || was.Lock == nil || now.Lock == nil:
	case now.Lock.Instructions != was.Lock.Instructions && now.Lock.Instructions != "":
		c.widen(at(now.Lock.Origin, "instructions"), "now takes other instructions from the server %s", now.Ref())
	}
}

// openLevels returns how freely a subject calls the tools of an attached
// server that has no lock: any of them, and those that it marks read-only.
func (h *holding) openLevels(ref string) (all, hinted level) {
	use := h.servers[ref]
	if !use.open() {
		return denied, denied
	}
	all = h.levelOf(resources.ExternalSideEffect)
	if use.server.TrustReadOnlyHint {
		return all, h.levelOf(resources.ReadOnly)
	}
	return all, all
}

// unpinned compares the access to tools that no file names.
func (c *comparison) unpinned(was, now *holding, ref string, explained map[shift]bool) {
	wasUse, nowUse := was.servers[ref], now.servers[ref]
	if nowUse.attached && !nowUse.open() {
		return // The lock says it all.
	}
	wasAll, wasHinted := was.openLevels(ref)
	nowAll, nowHinted := now.openLevels(ref)
	both := wasUse.open() && nowUse.open()
	if wasAll != nowAll {
		where := nowUse.where
		if both {
			where = now.permission(resources.ExternalSideEffect)
		}
		explained[shift{resources.ExternalSideEffect, wasAll, nowAll}] = true
		c.openAccess("any tool of the server "+ref, wasAll, nowAll, where)
	}
	if wasHinted != nowHinted && (wasHinted != wasAll || nowHinted != nowAll) {
		c.openAccess("the tools that the server "+ref+" marks read-only", wasHinted, nowHinted, at(nowUse.server.Origin, "trust_read_only_hint"))
	}
	if both && max(nowAll, nowHinted) != denied {
		c.filters(wasUse.server, nowUse.server)
	}
}

func (c *comparison) openAccess(tools string, was, now level, where place) {
	switch {
	case now == denied:
		c.narrow(where, "can no longer call %s", tools)
	case was == denied:
		c.widen(where, "can now call %s %s", tools, now)
	case now == unasked:
		c.widen(where, "no longer needs approval to call %s", tools)
	default:
		c.narrow(where, "now needs approval to call %s", tools)
	}
}

func (c *comparison) filters(was, now *resources.Server) {
	on := "on the server " + now.Ref()
	c.scope(scope{"any tool", on, coversName}, was.AllowTools, now.AllowTools, at(now.Origin, "allow_tools"))
	if freed := uncovered(was.DenyTools, now.DenyTools, coversName); len(freed) > 0 {
		c.widen(at(now.Origin, "deny_tools"), "is no longer kept from %s %s", words(freed), on)
	}
	if kept := uncovered(now.DenyTools, was.DenyTools, coversName); len(kept) > 0 {
		c.narrow(at(now.Origin, "deny_tools"), "is now kept from %s %s", words(kept), on)
	}
}
