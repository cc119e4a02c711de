package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/agt/agt/engine/tool"
)

// readForModel is the tool that [resources.ResourceReader] describes.
func (s *Session) readForModel(ctx context.Context, arguments json.RawMessage) (tool.Result, error) {
	var in struct {
		URI string `json:"uri"`
	}
	if err := json.Unmarshal(arguments, &in); err != nil {
		return tool.Result{}, err
	}
	if in.URI == "" {
		return s.listForModel(ctx)
	}
	parts, err := s.ReadResource(ctx, in.URI)
	if err != nil {
		return tool.Result{}, err
	}
	var c content
	for _, part := range parts {
		c.addResource(part)
	}
	return tool.Result{Text: cmp.Or(c.text(), "The resource is empty."), Media: c.media}, nil
}

// listForModel gives a line to each template and resource. A list that breaks off is given as far as it goes.
func (s *Session) listForModel(ctx context.Context) (tool.Result, error) {
	var lines []string
	for _, list := range []func(context.Context) ([]Resource, error){s.ResourceTemplates, s.Resources} {
		listed, err := list(ctx)
		if err != nil && len(lines)+len(listed) == 0 {
			return tool.Result{}, err
		}
		for _, r := range listed {
			about := s.dialer.secrets.line(cmp.Or(r.Description, r.Name))
			lines = append(lines, cmp.Or(r.URI, r.URITemplate)+"\t"+about)
		}
		if err != nil {
			lines = append(lines, "["+err.Error()+"]")
		}
	}
	return tool.Result{Text: cmp.Or(strings.Join(lines, "\n"), "The server lists no resources.")}, nil
}
