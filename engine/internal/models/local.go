package models

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/agt/agt/engine/internal/models/model2vec"
	"github.com/agt/agt/engine/internal/problem"
	"github.com/agt/agt/index"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// localModel is the model of [embedding] provider = "local".
type localModel struct {
	*model2vec.Model
	// name is the model's name on Hugging Face. It is empty for a model in the user's own folder.
	name string
}

func (h Host) localModel(snapshot *layering.Snapshot) localModel {
	project, config := snapshot.Project, snapshot.Config.Embedding
	prepared := filepath.Join(project.DataDir(), "index", "tokenizer")
	m := localModel{Model: &model2vec.Model{Dims: config.Dims, Prepared: prepared}}
	_, err := os.Stat(project.Abs(config.Model))
	exists := err == nil
	belowHome, isBelowHome := strings.CutPrefix(config.Model, "~/")
	switch {
	case config.Model == "":
	case isBelowHome:
		m.Dir = filepath.Join(h.HomeDir, belowHome)
	case !exists && model2vec.IsName(config.Model):
		cache := h.CacheDir
		if !filepath.IsAbs(cache) {
			cache = project.DataDir()
		}
		m.name = config.Model
		m.Dir = filepath.Join(cache, "agt", "models", config.Model)
	default:
		m.Dir = project.Abs(config.Model)
	}
	return m
}

func (m localModel) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	if m.Dir == "" {
		return nil, resources.CodeInvalid.Errorf("the local embedding provider has no model").
			WithHint(`add model = "minishlab/potion-base-8M" to [embedding]`)
	}
	vectors, err := m.Model.Embed(ctx, texts)
	if m.name != "" && resources.CodeOf(err) == resources.CodeNotFound {
		// A search shows this as a warning, with no hint, so the message itself names the command.
		const format = "the model %s is neither a folder nor downloaded: run `agt sync --download-model`"
		return nil, resources.CodeNotFound.Errorf(format, m.name)
	}
	return vectors, err
}

// DownloadEmbedder fetches the model that [embedding] names for the local provider, unless it is already
// on this machine. Nothing else downloads a model. progress may be nil.
func (h Host) DownloadEmbedder(ctx context.Context, snapshot *layering.Snapshot, progress func(index.Progress)) error {
	if err := problem.InTables(snapshot, "embedding"); err != nil {
		return err
	}
	if snapshot.Config.Embedding.Provider != "local" {
		return resources.CodeInvalid.Errorf("there is no model to download").
			WithHint(`set provider = "local" and model = "minishlab/potion-base-8M" under [embedding] in config.toml`)
	}
	m := h.localModel(snapshot)
	if m.name == "" {
		_, err := m.Embed(ctx, nil) // A folder needs no download, but it must be there.
		return err
	}
	var hub model2vec.Hub
	hub.Endpoint, _ = h.lookupEnv("HF_ENDPOINT")
	hub.Token, _ = h.lookupEnv("HF_TOKEN")
	hub.Progress = func(file string, done, total int64) {
		if progress != nil {
			progress(index.Progress{Source: m.name + "/" + file, Stage: "downloading", Done: int(done), Total: int(total)})
		}
	}
	return hub.Download(ctx, m.name, m.Dir)
}
