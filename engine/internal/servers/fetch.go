package servers

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/agt/agt/engine/internal/mcpclient"
	"github.com/agt/agt/resources"
)

// Read starts a server, reads one resource, and ends the server. Credentials are masked.
func (h Host) Read(ctx context.Context, server *resources.Server, uri string) ([]mcpclient.Contents, error) {
	session, err := h.connect(ctx, server)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	contents, err := session.ReadResource(ctx, uri)
	if err != nil && ctx.Err() == nil && !session.Ended() {
		code := cmp.Or(resources.CodeOf(err), resources.CodeFailed)
		return nil, code.Errorf("%v", err).WithHint(resourceHint(ctx, session, server, uri))
	}
	return masked(h, contents), err
}

// resourceHint is empty for a listed resource, whose failure is then no slip in its URI.
func resourceHint(ctx context.Context, session *mcpclient.Session, server *resources.Server, uri string) string {
	listed, _ := session.Resources(ctx) // A hint can do without.
	var uris []string
	for _, resource := range listed {
		uris = append(uris, resource.URI)
	}
	if slices.Contains(uris, uri) {
		return ""
	}
	return cmp.Or(resources.Suggest(uri, uris), "`agt mcp probe "+server.Ref()+"` lists its resources")
}

// Prompt starts a server, has it fill in one prompt, and ends the server. Credentials are masked.
func (h Host) Prompt(
	ctx context.Context, server *resources.Server, name string, pairs []string,
) (*mcpclient.FilledPrompt, error) {
	arguments := Arguments{Pairs: pairs}
	if err := arguments.check(); err != nil {
		return nil, err
	}
	session, err := h.connect(ctx, server)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	prompt, err := findPrompt(ctx, session, server, name)
	if err != nil {
		return nil, err
	}
	parameters := promptParameters(prompt)
	h.warnOfUnknown(name, arguments, parameters)
	values, err := arguments.texts()
	if err != nil {
		return nil, err
	}
	for _, argument := range prompt.Arguments {
		if _, given := values[argument.Name]; argument.Required && !given {
			return nil, resources.CodeInvalidArguments.Errorf("the prompt %s needs the argument %q", name, argument.Name).
				WithHint(name + " takes " + signature(parameters))
		}
	}
	filled, err := session.GetPrompt(ctx, name, values)
	if err != nil {
		return nil, err
	}
	return masked(h, &filled), nil
}

func findPrompt(ctx context.Context, s *mcpclient.Session, server *resources.Server, name string) (mcpclient.Prompt, error) {
	prompts, err := s.Prompts(ctx)
	var names []string
	for _, prompt := range prompts {
		if prompt.Name == name {
			return prompt, nil
		}
		names = append(names, prompt.Name)
	}
	return mcpclient.Prompt{}, cmp.Or(err, notOffered("prompt", server, name, names))
}

func promptParameters(prompt mcpclient.Prompt) (parameters []Parameter) {
	for _, argument := range prompt.Arguments {
		parameters = append(parameters, Parameter{Name: argument.Name})
	}
	return parameters
}

// masked returns a copy of plain data, with the credentials in all its strings masked.
func masked[T any](h Host, value T) T {
	data, _ := json.Marshal(value) // It was read from JSON.
	return decode[T](h.Secrets.RedactJSON(data))
}
