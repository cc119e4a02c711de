package mcpclient

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agt/agt/resources"
)

// page is a part of a server's list of tools.
type page struct {
	Tools      []json.RawMessage `json:"tools"`
	NextCursor string            `json:"nextCursor,omitempty"`
}

// listedTool is a tool as a server lists it.
type listedTool struct {
	Name         string          `json:"name"`
	Description  string          `json:"description"`
	InputSchema  json.RawMessage `json:"inputSchema"`
	OutputSchema json.RawMessage `json:"outputSchema"`
	Annotations  hints           `json:"annotations"`
}

// hints are a tool's annotations without their defaults, so that a lock does
// not change with the way that a server writes them.
type hints struct {
	DestructiveHint *bool  `json:"destructiveHint,omitempty"`
	IdempotentHint  bool   `json:"idempotentHint,omitempty"`
	OpenWorldHint   *bool  `json:"openWorldHint,omitempty"`
	ReadOnlyHint    bool   `json:"readOnlyHint,omitempty"`
	Title           string `json:"title,omitempty"`
}

// usesHeaders reports whether a listed tool may want arguments repeated in HTTP
// headers. The SDK sends those, and drops a tool that asks for them wrongly.
func usesHeaders(tool json.RawMessage) bool { return bytes.Contains(tool, []byte("x-mcp-header")) }

// pageForSDK leaves in a page only the tools that the SDK needs to know, and
// nothing that would have it answer from a cache. agt reads the page itself.
func pageForSDK(result json.RawMessage) json.RawMessage {
	var p page
	_ = json.Unmarshal(result, &p) // list reports this
	p.Tools = slices.DeleteFunc(p.Tools, func(tool json.RawMessage) bool {
		return !usesHeaders(tool) || shapeOf(tool).depth > maxDepth || json.Unmarshal(tool, new(mcp.Tool)) != nil
	})
	return encode(p)
}

// list reads every page of tools. If it fails, the link keeps the tools that it had.
func (l *link) list(ctx context.Context) error {
	l.screen.toolsChanged.Store(false)
	sent := deliveryOf(ctx)
	var all listing
	cursor := ""
	seen := map[string]bool{}
	for len(seen) < maxPages && !seen[cursor] {
		seen[cursor] = true
		known, err := l.session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		if err != nil {
			if l.hasNoTools(err) {
				return nil
			}
			return err
		}
		if cursor, err = all.addPage(sent.takeResult(), known.Tools); err != nil {
			return err
		}
		if cursor == "" {
			l.tools = all.tools
			l.unreadable = all.unreadable
			return nil
		}
	}
	return &problem{text: fmt.Sprintf("its list of tools does not end: it repeats a cursor, or has more than %d pages", maxPages),
		hint: "this is a fault in the server's paging"}
}

// listing is the pages read so far.
type listing struct {
	tools         []resources.RemoteTool
	unreadable    []Withheld
	bytes, values int
}

// addPage returns the next page's cursor. known are the page's tools that the SDK has accepted.
func (all *listing) addPage(result json.RawMessage, known []*mcp.Tool) (string, error) {
	var p page
	if err := json.Unmarshal(result, &p); err != nil {
		return "", &problem{text: "its answer is not a list of tools: " + err.Error(), hint: "this is a fault in the server"}
	}
	all.bytes += len(result)
	all.values += shapeOf(result).values
	if len(all.tools)+len(all.unreadable)+len(p.Tools) > maxTools || all.bytes > maxListBytes || all.values > maxValues {
		return "", &problem{
			code: resources.CodeTooLarge,
			text: fmt.Sprintf("it lists more than %d tools, %d MiB or %d JSON values", maxTools, maxListBytes>>20, maxValues),
			hint: "configure the server to offer fewer tools",
		}
	}
	for _, data := range p.Tools {
		if string(data) == "null" {
			continue
		}
		if t, err := describe(data, known); err != nil {
			all.unreadable = append(all.unreadable, Withheld{Name: t.Name, Reason: err.Error()})
		} else {
			all.tools = append(all.tools, t)
		}
	}
	return p.NextCursor, nil
}

// describe reads a listed tool. With an error it still gives the name, if there is one.
func describe(data json.RawMessage, known []*mcp.Tool) (resources.RemoteTool, error) {
	var t listedTool
	err := json.Unmarshal(data, &t)
	described := resources.RemoteTool{Name: t.Name, Description: t.Description}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return described, fmt.Errorf("its %s has the wrong type (%s)", cmp.Or(wrong.Field, "definition"), wrong.Value)
	}
	if len(data) > maxToolBytes || shapeOf(data).depth > maxDepth {
		return described, fmt.Errorf("it is larger than %d MiB, or nested more than %d levels deep", maxToolBytes>>20, maxDepth)
	}
	if usesHeaders(data) && !slices.ContainsFunc(known, func(k *mcp.Tool) bool { return k.Name == t.Name }) {
		return described, errors.New("its input schema has an invalid x-mcp-header annotation")
	}
	described.InputSchema = canonical(t.InputSchema)
	described.OutputSchema = canonical(t.OutputSchema)
	if t.Annotations != (hints{}) {
		described.Annotations = encode(t.Annotations)
	}
	return described, nil
}

// hasNoTools recognises a server of only prompts or resources. The list is
// asked for regardless, since some servers forget to announce their tools.
func (l *link) hasNoTools(err error) bool {
	answer, answered := serverError(err)
	offers := l.session.InitializeResult().Capabilities
	return answered && answer.Code == jsonrpc.CodeMethodNotFound && (offers == nil || offers.Tools == nil)
}

// admit sorts a link's tools into the usable and the withheld.
func (s *Session) admit(ctx context.Context, l *link) {
	d := s.dialer
	ctx, cancel := context.WithTimeout(ctx, d.startup)
	defer cancel()
	s.Withheld = nil
	withhold := func(name, reason string) {
		w := Withheld{Name: name, Reason: d.secrets.line(reason)}
		if d.server.Offers(name) && !slices.Contains(s.Withheld, w) {
			s.Withheld = append(s.Withheld, w)
			d.warnf("the tool %q is withheld: %s", shorten(name), w.Reason)
		}
	}
	for _, w := range l.unreadable {
		withhold(w.Name, w.Reason)
	}
	count := map[string]int{}
	for _, t := range l.tools {
		count[t.Name]++
	}
	s.Tools = []resources.RemoteTool{}
	for _, t := range l.tools {
		if !d.server.Offers(t.Name) {
			continue
		}
		if count[t.Name] > 1 {
			withhold(t.Name, "it is listed more than once")
		} else if ctx.Err() != nil {
			withhold(t.Name, "the schemas before it used up startup_timeout_seconds")
		} else if err := d.usable(t); err != nil {
			withhold(t.Name, err.Error())
		} else {
			s.Tools = append(s.Tools, t)
		}
	}
	slices.SortFunc(s.Tools, func(a, b resources.RemoteTool) int { return cmp.Compare(a.Name, b.Name) })
	if len(l.tools)+len(l.unreadable) == 0 {
		d.warnf("it offers no tools")
	}
	d.warnUnmatched("allow_tools", d.server.AllowTools, l.tools)
	d.warnUnmatched("deny_tools", d.server.DenyTools, l.tools)
}

// warnUnmatched catches a misspelt name, which in deny_tools would deny nothing.
func (d *dialer) warnUnmatched(key string, globs []string, tools []resources.RemoteTool) {
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = t.Name
	}
	for _, glob := range globs {
		only := resources.Server{AllowTools: []string{glob}}
		if !slices.ContainsFunc(names, only.Offers) {
			warning := fmt.Sprintf("%q in %s matches none of its tools; %s", glob, key, resources.Suggest(glob, names))
			d.warnf("%s", strings.TrimSuffix(warning, "; "))
		}
	}
}

func (d *dialer) usable(t resources.RemoteTool) error {
	unprintable := func(r rune) bool { return !unicode.IsPrint(r) }
	if t.Name == "" || len(t.Name) > 256 || strings.ContainsFunc(t.Name, unprintable) {
		return errors.New("its name is empty, too long or not printable")
	}
	if !bytes.HasPrefix(t.InputSchema, []byte("{")) {
		return errors.New("its input schema is missing or is not an object")
	}
	if d.opts.OnlyTool != "" && d.opts.OnlyTool != t.Name {
		return nil
	}
	if _, err := resources.CompileSchema(t.InputSchema); err != nil {
		return fmt.Errorf("its input schema does not compile: %w", err)
	}
	return nil
}
