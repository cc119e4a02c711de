package authority

import (
	"path"
	"strings"

	"github.com/agt/agt/resources"
)

// sandboxTable returns where the tool's sandbox is, or would be, declared.
func (g grant) sandboxTable() place {
	if g.HasOwnSandbox() || g.Binding != nil && !g.Traits.RunsShell {
		return at(g.Binding.Origin, "sandbox")
	}
	return at(g.where.origin, "agent", "sandbox")
}

func (c *comparison) toolSandbox(was, now grant) {
	c.sandbox(was.Sandbox, now.Sandbox, now.Name, now.sandboxTable())
}

// sandbox compares what confines a program, which messages call name. Nil is no sandbox.
func (c *comparison) sandbox(was, now *resources.Sandbox, name string, table place) {
	switch {
	case was == nil && now == nil:
		return
	case now == nil:
		c.widen(table, "now runs %s outside any sandbox", name)
		return
	case was == nil:
		c.narrow(table, "now runs %s in a sandbox that %s", name, now)
		// Without a sandbox the program had every file and host, so only what follows can be new.
		was = &resources.Sandbox{Write: now.Write, Read: now.Read, Network: now.Network}
	}
	for _, rule := range []struct {
		key, verb string
		was, now  []string
		covers    func(outer, inner string) bool
	}{
		{"write", "write", was.Write, now.Write, coversFolder},
		{"read", "read", was.Read, now.Read, coversRead},
		{"network", "reach", was.Network, now.Network, coversHost},
		{"env", "read the variable", was.Env, now.Env, equal},
	} {
		where := table.sub(rule.key)
		for _, gained := range uncovered(rule.now, rule.was, rule.covers) {
			c.widen(where.item(rule.now, gained), "can now %s %s in the sandbox of %s", rule.verb, entryOf(gained), name)
		}
		for _, lost := range uncovered(rule.was, rule.now, rule.covers) {
			c.narrow(where, "can no longer %s %s in the sandbox of %s", rule.verb, entryOf(lost), name)
		}
	}
}

func entryOf(entry string) string {
	if path.Clean(entry) == "." {
		return "the whole project"
	}
	return word(entry)
}

func coversFolder(outer, inner string) bool { return within(path.Clean(inner), path.Clean(outer)) }

// coversRead reports whether one readable path includes another. That holds only outside the project:
// a path inside it reveals just the file that it names.
func coversRead(outer, inner string) bool {
	inHome := strings.HasPrefix(outer, "~/") && strings.HasPrefix(inner, "~/")
	return path.Clean(outer) == path.Clean(inner) || inHome && coversFolder(outer, inner)
}

func coversHost(outer, inner string) bool {
	// Parsing has checked both.
	wide, _ := resources.ParseHostRule(outer)
	narrow, _ := resources.ParseHostRule(inner)
	return wide.Covers(narrow)
}
