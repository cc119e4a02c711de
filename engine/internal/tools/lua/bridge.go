package lua

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/agt/agt/index"
	"github.com/agt/agt/resources"
)

// maxLogBytes bounds what one call logs.
const maxLogBytes = 64 << 10

// answer does what the child asks, if this kind of script may ask it.
func (s *session) answer(ctx context.Context, m message) (any, error) {
	reads, privileged := s.knowledge != nil, s.allowed != nil
	switch {
	case m.Call == "log":
		return handle(ctx, m, s.log)
	case m.Call == "context.search" && reads:
		return handle(ctx, m, s.search)
	case m.Call == "context.get" && reads:
		return handle(ctx, m, s.get)
	case m.Call == "context.sources" && reads:
		sources, err := s.knowledge.Sources(ctx)
		return append([]index.SourceStatus{}, sources...), err
	case m.Call == "env.get" && privileged:
		return handle(ctx, m, s.getenv)
	case m.Call == "http" && privileged:
		return handle(ctx, m, s.fetch)
	}
	return nil, errors.New("not available to this script")
}

func handle[Request any](ctx context.Context, m message, do func(context.Context, Request) (any, error)) (any, error) {
	var request Request
	decoder := json.NewDecoder(bytes.NewReader(m.Value))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&request); err != nil {
		return nil, inLuaTerms(err)
	}
	return do(ctx, request)
}

func (s *session) log(_ context.Context, request logRequest) (any, error) {
	if s.options.Log == nil || s.logged > maxLogBytes {
		return nil, nil
	}
	line := fmt.Sprintf("%s: %s: %.4096s", s.script.File, request.Level, s.mask(request.Text))
	if s.logged += len(line); s.logged > maxLogBytes {
		line += " [the rest of this call's log is dropped]"
	}
	s.options.Log(line)
	return nil, nil
}

func (s *session) search(ctx context.Context, request searchRequest) (any, error) {
	query := index.Query{Text: request.Query, Mode: request.Mode, Limit: request.Limit, Sources: request.Sources}
	if request.Source != "" {
		query.Sources = append(query.Sources, request.Source)
	}
	if request.Since != "" {
		var err error
		if query.Since, err = time.Parse(time.DateOnly, request.Since); err != nil {
			return nil, fmt.Errorf("since must be a date such as 2025-01-31, not %q", request.Since)
		}
	}
	results, err := s.knowledge.Search(ctx, query)
	return append([]index.Result{}, results...), err
}

// get gives nil for a document that is gone, as one may be since the search.
func (s *session) get(ctx context.Context, id string) (any, error) {
	document, err := s.knowledge.Get(ctx, id, nil)
	if errors.Is(err, index.ErrNotFound) || resources.CodeOf(err) == resources.CodeNotFound {
		return nil, nil
	}
	return document, err
}
