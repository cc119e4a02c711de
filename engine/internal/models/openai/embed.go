package openai

import (
	"context"
	"slices"
	"strings"

	"github.com/agt/agt/engine/model"
)

// Embedder turns texts into vectors.
type Embedder struct {
	client *client
	dims   int
}

// NewEmbedder returns an embedder whose vectors have dims dimensions, or the
// model's own number if dims is zero.
func NewEmbedder(s model.Settings, dims int) (*Embedder, error) {
	c, err := newOpenAIClient(s)
	if err != nil {
		return nil, err
	}
	return &Embedder{c, dims}, nil
}

type embedding struct {
	Index  int       `json:"index"`
	Vector []float32 `json:"embedding"`
}

// Embed returns one vector for each text, in order, from one request.
func (e *Embedder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	if len(texts) == 0 {
		return nil, nil
	}
	c := e.client
	body := struct {
		Model      string   `json:"model"`
		Input      []string `json:"input"`
		Format     string   `json:"encoding_format"`
		Dimensions int      `json:"dimensions,omitempty"`
	}{Model: c.settings.Model, Input: texts, Format: "float"}
	if strings.Contains(body.Model, "text-embedding-3") { // models of a fixed size reject the field
		body.Dimensions = e.dims
	}
	var answer struct {
		Data []embedding `json:"data"`
	}
	if err := c.Exchange(ctx, "embeddings", body, &answer); err != nil {
		return nil, err
	}
	slices.SortStableFunc(answer.Data, func(a, b embedding) int { return a.Index - b.Index })
	vectors := make([][]float32, len(answer.Data))
	for i, item := range answer.Data {
		vectors[i] = item.Vector
	}
	if err := c.CheckVectors(vectors, len(texts), e.dims); err != nil {
		return nil, err
	}
	return vectors, nil
}
