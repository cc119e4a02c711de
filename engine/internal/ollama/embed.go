// Package ollama adapts Ollama's own embeddings API. Its chat models speak
// OpenAI's, and are served by that adapter.
package ollama

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/agt/agt/engine/internal/wire"
	"github.com/agt/agt/engine/model"
)

// Embedder turns texts into vectors.
type Embedder struct {
	client *wire.Client
	model  string
	dims   int
}

// NewEmbedder returns an embedder whose vectors have dims dimensions, or the
// model's own number if dims is zero.
func NewEmbedder(s model.Settings, dims int) (*Embedder, error) {
	client, err := wire.NewClient(s, wire.Defaults{BaseURL: wire.OllamaURL})
	if err != nil {
		return nil, err
	}
	client.BaseURL = strings.TrimSuffix(client.BaseURL, "/v1")
	return &Embedder{client, s.Model, dims}, nil
}

// Embed returns one vector for each text, in order, from one request.
func (e *Embedder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	if len(texts) == 0 {
		return nil, nil
	}
	body, err := json.Marshal(struct {
		Model      string   `json:"model"`
		Input      []string `json:"input"`
		Dimensions int      `json:"dimensions,omitempty"`
	}{e.model, texts, e.dims})
	if err != nil {
		return nil, err
	}
	var answer struct {
		Embeddings [][]float32 `json:"embeddings"`
	}
	if err := e.client.Retry(ctx, func(ctx context.Context) error { return e.post(ctx, body, &answer) }); err != nil {
		return nil, err
	}
	if err := e.client.CheckVectors(answer.Embeddings, len(texts), e.dims); err != nil {
		return nil, err
	}
	return answer.Embeddings, nil
}

func (e *Embedder) post(ctx context.Context, body []byte, answer any) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, e.client.BaseURL+"/api/embed", bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	if e.client.Key != "" {
		req.Header.Set("Authorization", "Bearer "+e.client.Key)
	}
	resp, err := e.client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	return e.client.ReadJSON(resp.Body, answer)
}
