package authority

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"

	"github.com/agt/agt/resources"
)

// binding compares how one implementation is narrowed. Either side may use it unbound.
func (c *comparison) binding(wasGrant, nowGrant grant) {
	if wasGrant.Binding == nil && nowGrant.Binding == nil {
		return
	}
	was, now := cmp.Or(wasGrant.Binding, &resources.Binding{}), cmp.Or(nowGrant.Binding, &resources.Binding{})
	name, file := nowGrant.Name, at(cmp.Or(nowGrant.Binding, wasGrant.Binding).Origin)

	for _, key := range keys(was.Fixed, now.Fixed) {
		switch a, b, where := was.Fixed[key], now.Fixed[key], file.sub("fixed", key); {
		case b == nil:
			c.widen(where, "can now choose the %s of %s (was fixed to %s)", key, name, value(key, a))
		case a == nil:
			c.narrow(where, "can no longer choose the %s of %s: it is fixed to %s", key, name, value(key, b))
		case !sameJSON(a, b):
			c.widen(where, "now calls %s with %s fixed to %s (was %s)", name, key, value(key, b), value(key, a))
		}
	}

	c.retargeted(pathsOf(was), pathsOf(now), "through "+name)

	sameCommand := sameJSON(was.Fixed["argv"], now.Fixed["argv"]) && sameJSON(was.Fixed["cwd"], now.Fixed["cwd"])
	c.programs(resources.ID{Kind: resources.KindTool, Name: name}, "runs "+name, sameCommand, file.sub("fixed", "argv"))

	wasConfig, nowConfig := object(was.Config), object(now.Config)
	for _, key := range keys(wasConfig, nowConfig) {
		switch a, b, where := wasConfig[key], nowConfig[key], file.sub("config", key); {
		case sameJSON(a, b), key == "source" && nowGrant.Traits.ReadsSources:
		case key == "root" && nowGrant.Traits.UsesFiles():
			c.root("through "+name, text(a), text(b), where)
		default:
			c.widen(where, "now calls %s with the setting %s %s (was %s)", name, key, value(key, b), value(key, a))
		}
	}

	limits := file.sub("restrictions")
	c.scope(scope{"any path", "through " + name, coversPath}, was.Restrictions.Paths, now.Restrictions.Paths, limits.sub("paths"))
	where := limits.sub("sources")
	if slices.Equal(was.Restrictions.Sources, now.Restrictions.Sources) {
		where = file.sub("config", "source")
	}
	c.scope(scope{"any source", "through " + name, equal}, SourcesOf(wasGrant.Tool), SourcesOf(nowGrant.Tool), where)
	if a, b := cmp.Or(was.Restrictions.MaxOutputBytes, defaultOutputBytes), cmp.Or(now.Restrictions.MaxOutputBytes, defaultOutputBytes); a != b {
		c.moved(b > a, limits.sub("max_output_bytes"), "can now read %d bytes from a call of %s (was %d)", b, name, a)
	}
}

// defaultOutputBytes bounds a tool that no binding bounds.
const defaultOutputBytes = 128 << 10

// root compares two folders.
func (c *comparison) root(through, was, now string, where place) {
	was, now = path.Clean(was), path.Clean(now)
	if was != now {
		c.moved(!within(now, was), where, "can now reach %s %s (was %s)", folder(now), through, folder(was))
	}
}

// scope describes a list that limits something, and limits nothing when nil.
type scope struct {
	everything, through string
	covers              func(outer, inner string) bool
}

func (c *comparison) scope(s scope, was, now []string, where place) {
	switch {
	case was == nil && now == nil:
	case now == nil:
		c.widen(where, "can now reach %s %s (was only %s)", s.everything, s.through, words(was))
	case was == nil:
		c.narrow(where, "can now reach only %s %s (was %s)", words(now), s.through, s.everything)
	default:
		if gained := uncovered(now, was, s.covers); len(gained) > 0 {
			c.widen(where.item(now, gained[0]), "can now reach %s %s (was only %s)", words(gained), s.through, words(was))
		}
		if lost := uncovered(was, now, s.covers); len(lost) > 0 {
			c.narrow(where, "can no longer reach all of %s %s (now only %s)", words(lost), s.through, words(now))
		}
	}
}

func (c *comparison) scriptTool(was, now *resources.ScriptTool) {
	for _, allowed := range []struct {
		key, verb string
		was, now  []string
	}{
		{"allow_hosts", "send requests to", was.AllowHosts, now.AllowHosts},
		{"allow_env", "read the variable", was.AllowEnv, now.AllowEnv},
	} {
		where := at(now.Origin, allowed.key)
		for _, gained := range uncovered(allowed.now, allowed.was, equal) {
			c.widen(where.item(allowed.now, gained), "can now %s %s through %s", allowed.verb, word(gained), now.Name)
		}
		for _, lost := range uncovered(allowed.was, allowed.now, equal) {
			c.narrow(where, "can no longer %s %s through %s", allowed.verb, word(lost), now.Name)
		}
	}
	c.script(&was.Script, &now.Script, now.Origin, now.Name)
}

func (c *comparison) script(was, now *resources.Script, table resources.Origin, purpose string) {
	if line, changed := firstChange(was.Source, now.Source); changed {
		c.report(Widened, resources.Position{File: now.File, Line: line}, "now runs different code for %s", purpose)
	}
	wasConfig, nowConfig := object(was.Config), object(now.Config)
	for _, key := range keys(wasConfig, nowConfig) {
		if a, b := wasConfig[key], nowConfig[key]; !sameJSON(a, b) {
			c.widen(at(table, key), "now runs the script for %s with the setting %s %s (was %s)", purpose, key, value(key, b), value(key, a))
		}
	}
}

// object returns the members of a JSON object that parsing has checked.
func object(raw json.RawMessage) (members map[string]json.RawMessage) {
	_ = json.Unmarshal(raw, &members)
	return members
}

// text returns a JSON string's value, or "".
func text(raw json.RawMessage) (s string) {
	_ = json.Unmarshal(raw, &s)
	return s
}
