package ollama

import (
	"context"

	"github.com/agt/agt/engine/internal/models/wire"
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
	client, err := newClient(s)
	if err != nil {
		return nil, err
	}
	return &Embedder{client, s.Model, dims}, nil
}

// Embed returns one vector for each text, in order, from one request.
func (e *Embedder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	if len(texts) == 0 {
		return nil, nil
	}
	body := struct {
		Model      string   `json:"model"`
		Input      []string `json:"input"`
		Dimensions int      `json:"dimensions,omitempty"`
	}{e.model, texts, e.dims}
	var answer struct {
		Embeddings [][]float32 `json:"embeddings"`
	}
	if err := e.client.Exchange(ctx, "api/embed", body, &answer); err != nil {
		return nil, err
	}
	if err := e.client.CheckVectors(answer.Embeddings, len(texts), e.dims); err != nil {
		return nil, err
	}
	return answer.Embeddings, nil
}
