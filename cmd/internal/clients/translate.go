package clients

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/agt/agt/resources"
)

// conversion does to a server's entry what depends on its client or on this
// machine. [resources.NormalizeServer] does the rest.
type conversion struct {
	Host
	client string
	entry  hujson.Value
	notes  []string
}

func (c *conversion) note(format string, args ...any) {
	if note := resources.Mask(fmt.Sprintf(format, args...)); !slices.Contains(c.notes, note) {
		c.notes = append(c.notes, note)
	}
}

// base is where a server starts unless it says otherwise.
func (c *conversion) base() string {
	if c.Global {
		return c.Home
	}
	return "${project}"
}

func (c *conversion) translate() {
	edit := newEditor(&c.entry)
	switch c.client {
	case "gemini":
		c.milliseconds("timeout", "timeout_seconds")
		if member(&c.entry, "httpUrl") != nil {
			edit.remove("url")
		} else if member(&c.entry, "url") != nil && member(&c.entry, "type") == nil {
			edit.set("type", resources.TransportSSE)
		}
	case "opencode":
		c.milliseconds("timeout", "startup_timeout_seconds")
	case "codex":
		c.milliseconds("startup_timeout_ms", "startup_timeout_sec")
		for _, name := range texts(member(&c.entry, "env_vars")) {
			if name != "" && member(&c.entry, "env", name) == nil {
				edit.enter("env").set(name, "${"+name+":-}")
			}
		}
		edit.remove("env_vars")
	}
	c.dropUnknown()
	c.references()
	c.absolute("command")
	c.absolute("cwd")
}

func (c *conversion) milliseconds(from, to string) {
	if ms, err := strconv.ParseInt(text(member(&c.entry, from)), 10, 64); err == nil && ms > 0 && member(&c.entry, to) == nil {
		edit := newEditor(&c.entry)
		edit.set(to, float64(ms)/1000)
		edit.remove(from)
	}
}

func (c *conversion) dropUnknown() {
	known := "type transport transportType description disabled enabled resumable trust_read_only_hint " +
		"allow_tools includeTools enabled_tools deny_tools excludeTools disabled_tools disabledTools " +
		"startup_timeout_seconds startup_timeout_sec timeout_seconds tool_timeout_sec " +
		"url serverUrl httpUrl "
	if member(&c.entry, "command") != nil {
		known += "command args cwd env environment"
	} else {
		known += "headers http_headers env_http_headers bearer_token_env_var"
	}
	var dropped []string
	for _, m := range slices.Clone(members(&c.entry)) {
		if key := text(&m.Name); !slices.Contains(strings.Fields(known), key) {
			newEditor(&c.entry).remove(key)
			if text(&m.Value) != "" || len(members(&m.Value))+len(elements(&m.Value)) > 0 {
				dropped = append(dropped, strconv.Quote(key))
			}
		}
	}
	if len(dropped) > 0 {
		c.note("left out, having no equivalent: %s", strings.Join(dropped, ", "))
	}
}

// references rewrites the client's way of naming variables.
func (c *conversion) references() {
	rewrite := strings.NewReplacer("${env:", "${", "${CLAUDE_PROJECT_DIR}", "${project}", claudeProject, "${project}").Replace
	switch c.client {
	case "gemini":
		bare := regexp.MustCompile(`\$([A-Za-z_]\w*)`)
		rewrite = func(s string) string { return bare.ReplaceAllString(s, "$${$1}") }
	case "opencode":
		rewrite = strings.NewReplacer("${env:", "${", "{env:", "${").Replace
	}
	for v := range c.entry.All() {
		if v.Value.Kind() == '"' {
			if strings.Contains(text(v), "{file:") {
				c.note("{file:…} is not expanded: put the file's text in a variable")
			}
			v.Value = hujson.String(rewrite(text(v)))
		}
	}
}

// absolute resolves the home folder in a path, and a relative cwd.
func (c *conversion) absolute(key string) {
	v := member(&c.entry, key)
	if list := elements(v); len(list) > 0 {
		v = &list[0]
	}
	if v == nil || v.Value.Kind() != '"' {
		return
	}
	given := text(v)
	first, rest, _ := strings.Cut(given, "/")
	switch {
	case first == "~" || first == "${HOME}" || first == "${userHome}":
		v.Value = hujson.String(filepath.Join(c.Home, rest))
		c.note("%s is now %s, since agt expands no variable there", key, text(v))
	case key == "cwd" && !strings.HasPrefix(given, "$") && !path.IsAbs(given) && !filepath.IsAbs(given):
		v.Value = hujson.String(strings.TrimSuffix(c.base()+"/"+path.Clean(given), "/."))
	}
}
