package wire_test

import (
	"context"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agt/agt/engine/internal/models/ollama"
	"github.com/agt/agt/engine/internal/models/openai"
	"github.com/agt/agt/engine/model"
)

type embedder interface {
	Embed(context.Context, []string) ([][]float32, error)
}

func TestEmbedders(t *testing.T) {
	for _, test := range []struct {
		path, answer string
		open         func(model.Settings, int) (embedder, error)
	}{
		{"/v1/embeddings", `{"data":[{"index":1,"embedding":[3,4]},{"index":0,"embedding":[1,2]}]}`,
			func(s model.Settings, dims int) (embedder, error) { return openai.NewEmbedder(s, dims) }},
		{"/api/embed", `{"embeddings":[[1,2],[3,4]]}`,
			func(s model.Settings, dims int) (embedder, error) { return ollama.NewEmbedder(s, dims) }},
	} {
		t.Run(test.path, func(t *testing.T) {
			server := serve(t, refuse(429, "", "Retry-After", "0"), refuse(200, test.answer))
			embed := func(dims int, texts ...string) ([][]float32, error) {
				s := server.settings()
				s.Model = "text-embedding-3-small"
				e, err := test.open(s, dims)
				if err != nil {
					t.Fatal(err)
				}
				return e.Embed(t.Context(), texts)
			}
			got, err := embed(2, "a", "b")
			if diff := cmp.Diff([][]float32{{1, 2}, {3, 4}}, got); err != nil || diff != "" {
				t.Fatal(err, diff)
			}
			sent := server.requests()[1]
			holds(t, sent.url+sent.header.Get("Authorization")+sent.body, test.path+"Bearer "+key, `"input":["a","b"]`, `"dimensions":2`)

			_, err = embed(3, "a", "b")
			holds(t, fails(t, err, nil), "set dims = 2")
			_, err = embed(0, "a")
			holds(t, fails(t, err, nil), "2 embeddings for 1 texts")
		})
	}
}
