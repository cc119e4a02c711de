package server

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	route := func(pattern, method string, answer func(*http.Request) (any, error)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if r.Method != method && (r.Method != http.MethodHead || method != http.MethodGet) {
				w.Header().Set("Allow", method)
				s.fail(w, resources.CodeMethodNotAllowed.Errorf("%s takes %s", r.URL.Path, method))
			} else if body, err := answer(r); err != nil {
				s.fail(w, err)
			} else {
				respond(w, http.StatusOK, body)
			}
		})
	}
	route("/health", http.MethodGet, func(*http.Request) (any, error) {
		return map[string]string{"status": "ok", "version": s.options.Version}, nil
	})
	route("/agents/list", http.MethodGet, func(r *http.Request) (any, error) { return agentList{s.Profiles(r.Context())}, nil })
	route("/agents/{name}/prompt", http.MethodPost, s.postPrompt)
	route("GET /tools/list", http.MethodGet, s.getTools)
	route("/tools/{name...}", http.MethodPost, s.postTool)
	streamable := s.streamable()
	for _, pattern := range []string{"/mcp", "/mcp/{$}", "/mcp/{name}"} {
		mux.Handle(pattern, streamable)
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.fail(w, resources.CodeNotFound.Errorf("no route %s: MCP is at /mcp, and /agents/list and /tools/list show the rest", r.URL.Path))
	})
	return mux
}

func (s *Server) streamable() http.HandlerFunc {
	type key struct{}
	handler := mcp.NewStreamableHTTPHandler(
		func(r *http.Request) *mcp.Server { return r.Context().Value(key{}).(*mcp.Server) },
		// Without sessions a restart costs clients nothing, and the newest protocol revision works.
		&mcp.StreamableHTTPOptions{Stateless: true, PropagateRequestCancellation: true, DisableLocalhostProtection: true},
	)
	return func(w http.ResponseWriter, r *http.Request) {
		sc, err := s.scope(r.Context(), cmp.Or(r.PathValue("name"), s.options.Agent))
		if err != nil {
			s.fail(w, err)
			return
		}
		handler.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), key{}, sc.mcp)))
	}
}

// readJSON returns the body, whatever its Content-Type says. None is {}.
func readJSON(r *http.Request) (json.RawMessage, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	if body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff"))); len(body) == 0 {
		return json.RawMessage("{}"), nil
	}
	var checked json.RawMessage
	if err := json.Unmarshal(body, &checked); err != nil {
		return nil, resources.CodeInvalidArguments.Errorf("the body is not JSON: %v", err)
	}
	return checked, nil
}

func (s *Server) postPrompt(r *http.Request) (any, error) {
	body, err := readJSON(r)
	if err != nil {
		return nil, err
	}
	args, err := promptArguments(body)
	if err != nil {
		return nil, err
	}
	return s.resolve(r.Context(), r.PathValue("name"), args)
}

type listedTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Builtin     bool            `json:"builtin"`
	ReadOnly    bool            `json:"read_only"`
	Parameters  json.RawMessage `json:"parameters"`
}

// ToolSource returns what implements a tool: "builtin", "lua", "go" or "mcp".
func ToolSource(implementation string) string {
	if source, _, _ := strings.Cut(implementation, "."); source == "lua" || source == "go" || source == "mcp" {
		return source
	}
	return "builtin"
}

func (s *Server) getTools(r *http.Request) (any, error) {
	tools, err := s.Tools(r.Context())
	listed := []listedTool{}
	for _, t := range tools {
		listed = append(listed, listedTool{t.Name, t.Description, ToolSource(t.Implementation) == "builtin", t.ReadOnly, t.InputSchema})
	}
	return map[string][]listedTool{"tools": listed}, err
}

type callResult struct {
	Result any           `json:"result"`
	Media  []model.Media `json:"media,omitempty"`
}

func (s *Server) postTool(r *http.Request) (any, error) {
	arguments, err := readJSON(r)
	if err != nil {
		return nil, err
	}
	sc, err := s.scope(r.Context(), s.options.Agent)
	if err != nil {
		return nil, err
	}
	result, err := sc.call(r.Context(), r.PathValue("name"), arguments, s.hasToken(r.Header))
	if result.JSON == nil {
		return callResult{result.Text, result.Media}, err
	}
	return callResult{result.JSON, result.Media}, err
}
