package mcpclient

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agt/agt/resources"
)

// maxListed bounds each of a server's lists of resources, templates and prompts.
const maxListed = 10_000

// Resource is a listed resource, which has a URI, or a template for some, which has a URITemplate.
type Resource struct {
	URI         string `json:"uri,omitempty"`
	URITemplate string `json:"uriTemplate,omitempty"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	MIMEType    string `json:"mimeType,omitempty"`
}

// Prompt is a listed prompt.
type Prompt struct {
	Name        string           `json:"name"`
	Description string           `json:"description,omitempty"`
	Arguments   []PromptArgument `json:"arguments,omitempty"`
}

// PromptArgument is a string that a prompt takes.
type PromptArgument struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Required    bool   `json:"required,omitempty"`
}

// Resources lists the server's resources. Like the other lists, it is empty if the
// server announces none, and with an error it holds those that were read before.
func (s *Session) Resources(ctx context.Context) ([]Resource, error) {
	if s.offers.Resources == nil {
		return nil, nil
	}
	return listAll[Resource](ctx, s, "resources", func(ctx context.Context, session *mcp.ClientSession, cursor string) error {
		_, err := session.ListResources(ctx, &mcp.ListResourcesParams{Cursor: cursor})
		return err
	})
}

// ResourceTemplates lists the server's templates for URIs.
func (s *Session) ResourceTemplates(ctx context.Context) ([]Resource, error) {
	if s.offers.Resources == nil {
		return nil, nil
	}
	return listAll[Resource](ctx, s, "resourceTemplates",
		func(ctx context.Context, session *mcp.ClientSession, cursor string) error {
			_, err := session.ListResourceTemplates(ctx, &mcp.ListResourceTemplatesParams{Cursor: cursor})
			return err
		})
}

// Prompts lists the server's prompts.
func (s *Session) Prompts(ctx context.Context) ([]Prompt, error) {
	if s.offers.Prompts == nil {
		return nil, nil
	}
	return listAll[Prompt](ctx, s, "prompts", func(ctx context.Context, session *mcp.ClientSession, cursor string) error {
		_, err := session.ListPrompts(ctx, &mcp.ListPromptsParams{Cursor: cursor})
		return err
	})
}

// pageRequest asks for the page at a cursor.
type pageRequest func(ctx context.Context, session *mcp.ClientSession, cursor string) error

// listAll reads every page of a list, within startup_timeout_seconds. key is where a page has its items.
func listAll[T any](ctx context.Context, s *Session, key string, askPage pageRequest) ([]T, error) {
	d := s.dialer
	l, err := s.liveLink(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, d.startup)
	defer cancel()
	defer context.AfterFunc(s.closed, cancel)()
	ctx, sent := track(ctx)
	failure := func(code resources.Code, cause string) error {
		return code.Errorf("MCP server %q did not list all its %s: %s", d.server.Ref(), key, d.secrets.line(cause))
	}

	var all []T
	size := 0
	cursor := ""
	seen := map[string]bool{}
	for len(seen) < maxPages && !seen[cursor] {
		seen[cursor] = true
		err := askPage(ctx, l.session, cursor)
		if answer, answered := serverError(err); answered && answer.Code == jsonrpc.CodeMethodNotFound {
			return all, nil // many servers with resources have no list of templates
		}
		if err != nil {
			return all, failure(resources.CodeFailed, d.diagnose(l, sent.state(), err).text)
		}
		result := sent.takeResult()
		items, next, err := readPage[T](result, key)
		if err != nil {
			return all, failure(resources.CodeFailed, "its answer is not such a list: "+err.Error())
		}
		size += len(result)
		all = append(all, items...)
		if len(all) > maxListed || size > maxListBytes {
			cause := fmt.Sprintf("it has more than %d, or %d MiB", maxListed, maxListBytes>>20)
			return all[:min(len(all), maxListed)], failure(resources.CodeTooLarge, cause)
		}
		if next == "" {
			return all, nil
		}
		cursor = next
	}
	return all, failure(resources.CodeFailed, fmt.Sprintf("it repeats a cursor, or has more than %d pages", maxPages))
}

func readPage[T any](result json.RawMessage, key string) (items []T, cursor string, err error) {
	var page map[string]json.RawMessage
	if err := json.Unmarshal(result, &page); err != nil {
		return nil, "", err
	}
	_ = json.Unmarshal(page["nextCursor"], &cursor) // without one, this page is the last
	if page[key] != nil {
		err = json.Unmarshal(page[key], &items)
	}
	return items, cursor, err
}

// Contents is a resource, or a part of one. It has Text, or Blob in base64.
type Contents struct {
	URI      string `json:"uri"`
	MIMEType string `json:"mimeType,omitempty"`
	Text     string `json:"text,omitempty"`
	Blob     string `json:"blob,omitempty"`
}

// ReadResource reads the resource at a URI, listed or not.
func (s *Session) ReadResource(ctx context.Context, uri string) ([]Contents, error) {
	var result struct {
		Contents []Contents `json:"contents"`
	}
	send := func(ctx context.Context, session *mcp.ClientSession, r round) error {
		params := &mcp.ReadResourceParams{URI: uri, Meta: r.meta, InputResponses: r.responses, RequestState: r.state}
		_, err := session.ReadResource(ctx, params)
		return err
	}
	err := s.fetch(ctx, request{about: uri, send: send}, &result)
	return result.Contents, err
}

// FilledPrompt is a prompt with its arguments filled in.
type FilledPrompt struct {
	Description string          `json:"description,omitempty"`
	Messages    []PromptMessage `json:"messages"`
}

// PromptMessage is one turn of a prompt. Content is a block, as the server wrote it.
type PromptMessage struct {
	Role    string          `json:"role"`
	Content json.RawMessage `json:"content"`
}

// Text returns the message's text, and a line in the place of an image or a sound.
func (m PromptMessage) Text() string {
	var c content
	c.addAll(m.Content)
	return describeMedia(c.text(), c.media)
}

// GetPrompt fills in one of the server's prompts.
func (s *Session) GetPrompt(ctx context.Context, name string, arguments map[string]string) (FilledPrompt, error) {
	var prompt FilledPrompt
	send := func(ctx context.Context, session *mcp.ClientSession, r round) error {
		params := &mcp.GetPromptParams{Name: name, Arguments: arguments, Meta: r.meta, InputResponses: r.responses,
			RequestState: r.state}
		_, err := session.GetPrompt(ctx, params)
		return err
	}
	err := s.fetch(ctx, request{about: name, send: send}, &prompt)
	return prompt, err
}

// fetch makes a request that changes nothing, and decodes its result.
func (s *Session) fetch(ctx context.Context, req request, into any) error {
	l, err := s.liveLink(ctx)
	if err != nil {
		return err
	}
	result, err := s.ask(ctx, l, req)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(result, into); err != nil {
		return resources.CodeFailed.Errorf("MCP server %q: its answer for %q has the wrong shape: %v", s.dialer.server.Ref(),
			req.about, err)
	}
	return nil
}
