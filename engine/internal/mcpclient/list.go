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

	"github.com/agt/agt/engine/internal/plainjson"
	"github.com/agt/agt/resources"
)

type listedKey struct{}

// noteListed shows list a page before the SDK silently drops tools from it.
func noteListed(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, req)
		page, isPage := result.(*mcp.ListToolsResult)
		if listed, ok := ctx.Value(listedKey{}).(*[]*mcp.Tool); ok && isPage && err == nil {
			*listed = page.Tools
		}
		return result, err
	}
}

// list reads every page of tools.
func (l *link) list(ctx context.Context) error {
	var listed []*mcp.Tool
	ctx = context.WithValue(ctx, listedKey{}, &listed)
	cursor, size, seen := "", 0, map[string]bool{}
	for range maxPages {
		page, err := l.session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		if err != nil {
			if l.hasNoTools(err) {
				return nil
			}
			return err
		}
		for _, t := range listed {
			if t != nil && !slices.Contains(page.Tools, t) {
				l.badHeaders = append(l.badHeaders, t.Name)
			}
		}
		l.tools = append(l.tools, page.Tools...)
		size += len(encode(listed))
		if len(l.tools) > maxTools || size > maxListBytes {
			return &problem{code: "too_large", text: fmt.Sprintf("it lists more than %d tools or %d MiB", maxTools, maxListBytes>>20),
				hint: "configure the server to offer fewer tools"}
		}
		if cursor = page.NextCursor; cursor == "" {
			return nil
		}
		if seen[cursor] {
			break
		}
		seen[cursor] = true
	}
	return &problem{text: fmt.Sprintf("its list of tools does not end: it repeats a cursor, or has more than %d pages", maxPages),
		hint: "this is a fault in the server's paging"}
}

// hasNoTools recognises a server of only prompts or resources. The list is
// asked for regardless, since some servers forget to announce their tools.
func (l *link) hasNoTools(err error) bool {
	answer, answered := serverError(err)
	offers := l.session.InitializeResult().Capabilities
	return answered && answer.Code == jsonrpc.CodeMethodNotFound && (offers == nil || offers.Tools == nil)
}

// admit sorts a link's tools into the usable and the withheld.
func (s *Session) admit(l *link) {
	d := s.dialer
	withhold := func(name, reason string) {
		w := Withheld{Name: name, Reason: d.secrets.line(reason)}
		if d.server.Offers(name) && !slices.Contains(s.Withheld, w) {
			s.Withheld = append(s.Withheld, w)
			d.warnf("the tool %q is withheld: %s", shorten(name), w.Reason)
		}
	}
	for _, name := range l.badHeaders {
		withhold(name, "its input schema has an invalid x-mcp-header annotation")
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
		described := describe(t)
		if count[t.Name] > 1 {
			withhold(t.Name, "it is listed more than once")
		} else if err := usable(described); err != nil {
			withhold(t.Name, err.Error())
		} else {
			s.Tools = append(s.Tools, described)
		}
	}
	slices.SortFunc(s.Tools, func(a, b resources.RemoteTool) int { return cmp.Compare(a.Name, b.Name) })
	if len(l.tools)+len(l.badHeaders) == 0 {
		d.warnf("it offers no tools")
	}
	d.warnUnmatched("allow_tools", d.server.AllowTools, l.tools)
	d.warnUnmatched("deny_tools", d.server.DenyTools, l.tools)
}

// warnUnmatched catches a misspelt name, which in deny_tools would deny nothing.
func (d *dialer) warnUnmatched(key string, globs []string, tools []*mcp.Tool) {
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = t.Name
	}
	for _, glob := range globs {
		only := resources.Server{AllowTools: []string{glob}}
		if !slices.ContainsFunc(names, only.Offers) {
			d.warnf("%s", strings.TrimSuffix(fmt.Sprintf("%q in %s matches none of its tools; %s", glob, key, resources.Suggest(glob, names)), "; "))
		}
	}
}

func usable(t resources.RemoteTool) error {
	unprintable := func(r rune) bool { return !unicode.IsPrint(r) }
	if t.Name == "" || len(t.Name) > 256 || strings.ContainsFunc(t.Name, unprintable) {
		return errors.New("its name is empty, too long or not printable")
	}
	if !bytes.HasPrefix(t.InputSchema, []byte("{")) {
		return errors.New("its input schema is missing or is not an object")
	}
	if _, err := resources.CompileSchema(t.InputSchema); err != nil {
		return fmt.Errorf("its input schema does not compile: %w", err)
	}
	return nil
}

// hints is mcp.ToolAnnotations without its defaults, so that a lock does not
// change with the way that the SDK writes them.
type hints struct {
	DestructiveHint *bool  `json:"destructiveHint,omitempty"`
	IdempotentHint  bool   `json:"idempotentHint,omitempty"`
	OpenWorldHint   *bool  `json:"openWorldHint,omitempty"`
	ReadOnlyHint    bool   `json:"readOnlyHint,omitempty"`
	Title           string `json:"title,omitempty"`
}

func describe(t *mcp.Tool) resources.RemoteTool {
	described := resources.RemoteTool{
		Name: t.Name, Description: t.Description, InputSchema: encode(t.InputSchema), OutputSchema: encode(t.OutputSchema),
	}
	if a := t.Annotations; a != nil && hints(*a) != (hints{}) {
		described.Annotations = encode(hints(*a))
	}
	return described
}

// encode writes a value that came from JSON, with sorted keys. Nil gives nil.
func encode(value any) json.RawMessage {
	if value == nil {
		return nil
	}
	data, _ := plainjson.Marshal(value)
	return data
}
