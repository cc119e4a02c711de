package models

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/agt/agt/engine/internal/digest"
	"github.com/agt/agt/engine/internal/models/ollama"
	"github.com/agt/agt/engine/internal/models/openai"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/index"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Embedder returns the snapshot's [embedding] provider, and the id under which its
// vectors are cached. It checks trust, reads the key and loads a local model only
// when something is to be embedded, since a keyword search needs none of that.
func (h Host) Embedder(snapshot *layering.Snapshot) (_ index.Embedder, id string) {
	config := snapshot.Config.Embedding
	if config.Provider != "local" {
		return h.remoteEmbedder(snapshot), digest.Of(config.Provider, config.Model, config.Dims)
	}
	local := h.localModel(snapshot)
	var memo string
	if filepath.IsAbs(h.CacheDir) {
		memo = filepath.Join(h.CacheDir, "agt", "model-fingerprints", digest.Of(local.Dir))
	}
	fingerprint, _ := local.Fingerprint(memo) // Embed reports a model that is missing.
	return local, digest.Of(config.Provider, config.Model, config.Dims, fingerprint)
}

// remoteEmbedder sends texts to a provider's server. It checks trust before each batch.
type remoteEmbedder struct {
	checkTrust func() error
	// adapter is made once, so that all batches share its connections.
	adapter func() (index.Embedder, error)
}

func (h Host) remoteEmbedder(snapshot *layering.Snapshot) *remoteEmbedder {
	return &remoteEmbedder{
		checkTrust: func() error { return h.CheckTrust(trust.Embedding(snapshot)) },
		adapter: sync.OnceValues(func() (index.Embedder, error) {
			return h.openEmbedder(snapshot.Config.Embedding)
		}),
	}
}

func (h Host) openEmbedder(config resources.Embedding) (index.Embedder, error) {
	settings := model.Settings{Model: config.Model, BaseURL: config.BaseURL, APIKeyEnv: config.APIKeyEnv}
	if err := h.readKey(config.Provider, &settings); err != nil {
		return nil, err
	}
	if config.Provider == "ollama" {
		return ollama.NewEmbedder(settings, config.Dims)
	}
	return openai.NewEmbedder(settings, config.Dims)
}

func (e *remoteEmbedder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	if err := e.checkTrust(); err != nil {
		return nil, err
	}
	adapter, err := e.adapter()
	if err != nil {
		return nil, err
	}
	return adapter.Embed(ctx, texts)
}
