// Package knowledge connects a project's sources to the index: it finds them
// in a snapshot, syncs those that are trusted, and searches them.
package knowledge

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/agt/agt/engine/internal/digest"
	"github.com/agt/agt/engine/internal/problem"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/index"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Indexes holds a project's open index, once for each set of settings that a
// snapshot has asked for. It is safe for concurrent use.
type Indexes struct {
	Trust trust.Checker
	// Embedder returns a snapshot's embedding provider, and the id under which its vectors are cached.
	Embedder func(*layering.Snapshot) (_ index.Embedder, id string)
	// Bucket and Script return the scanners of an S3 connector and of a Lua one.
	Bucket func(*resources.Connector) index.Scanner
	Script func(name string, connector *resources.Connector) index.Scanner
	// Documents, if not nil, extracts the text of PDFs and the like.
	Documents index.Extractor
	// Warn is told of problems that stop nothing.
	Warn func(message string)

	// keepers counts the open [Keeper] values.
	keepers atomic.Int32

	mu   sync.Mutex
	open map[string]*index.Index
}

// Under returns the sources as a snapshot defines them. It opens nothing yet.
func (x *Indexes) Under(snapshot *layering.Snapshot) View {
	return View{indexes: x, snapshot: snapshot, trust: x.Trust}
}

// Close closes the index. A later search opens it again.
func (x *Indexes) Close() error {
	x.mu.Lock()
	defer x.mu.Unlock()
	var errs []error
	for _, ix := range x.open {
		errs = append(errs, ix.Close())
	}
	x.open = nil
	return errors.Join(errs...)
}

// index returns the index as the view's snapshot configures it.
func (v View) index() (*index.Index, error) {
	if err := problem.InTables(v.snapshot, "chunking", "retrieval", "embedding"); err != nil {
		return nil, err
	}
	config := v.config()
	key := digest.Of(config.Sources, config.Chunking, config.Retrieval, v.snapshot.Config.Embedding, config.EmbeddingID)

	x := v.indexes
	x.mu.Lock()
	defer x.mu.Unlock()
	if ix := x.open[key]; ix != nil {
		return ix, nil
	}
	// An index that came with the repository is refused, not read.
	project := v.snapshot.Project
	if err := project.CheckDataDir(); err != nil {
		return nil, err
	}
	// The settings have changed. A run that still has the earlier ones reopens its files.
	for _, earlier := range x.open {
		_ = earlier.Close()
	}
	if x.open == nil {
		x.open = map[string]*index.Index{}
	}
	x.open[key] = index.Open(filepath.Join(project.DataDir(), "index"), config)
	return x.open[key], nil
}

func (v View) config() index.Config {
	settings := v.snapshot.Config
	config := index.Config{
		Chunking: index.Chunking{MaxTokens: settings.Chunking.MaxTokens, OverlapTokens: settings.Chunking.OverlapTokens},
		Retrieval: index.Retrieval{
			FinalLimit:       settings.Retrieval.FinalLimit,
			HybridAlpha:      settings.Retrieval.HybridAlpha,
			CandidateKeyword: settings.Retrieval.CandidateKKeyword,
			CandidateVector:  settings.Retrieval.CandidateKVector,
			GroupBy:          settings.Retrieval.GroupBy,
			DocAgg:           settings.Retrieval.DocAgg,
			MaxChunksPerDoc:  settings.Retrieval.MaxChunksPerDoc,
		},
	}
	if embedding := settings.Embedding; embedding.Provider != "disabled" {
		config.Embedder, config.EmbeddingID = v.indexes.Embedder(v.snapshot)
		config.BatchSize = embedding.BatchSize
	}
	for _, name := range v.all() {
		config.Sources = append(config.Sources, v.source(name))
	}
	return config
}

func (v View) source(name string) index.Source {
	project := v.snapshot.Project
	connector := v.snapshot.Config.Connectors[name]
	source := index.Source{
		Name:            name,
		Root:            connector.Root,
		Include:         connector.IncludeGlobs,
		Exclude:         connector.ExcludeGlobs,
		FollowSymlinks:  connector.FollowSymlinks,
		IgnoreGitignore: !connector.RespectGitignore,
		MaxFileBytes:    connector.MaxFileBytes,
		GitURL:          connector.URL,
		GitBranch:       connector.Branch,
		Skip:            []string{project.DataDir(), project.GlobalDir},
		Extractor:       v.indexes.extractor(connector),
	}
	switch connector.Type {
	case "filesystem":
		source.Root = project.Abs(connector.Root)
	case "s3":
		source.Scanner = v.indexes.Bucket(connector)
		source.ScannerID = digest.Of(connector.Address(), connector.Region)
	case "script":
		source.Scanner = v.script(name, connector)
		source.ScannerID = digest.Of(connector.Script, connector.Script.Source, connector.AllowHosts, connector.AllowEnv)
	}
	if connector.FollowSymlinks && !v.trust.Covers(trust.Source(v.snapshot, name)) {
		source.Confine = project.Root
	}
	return source
}

func (v View) script(name string, connector *resources.Connector) index.Scanner {
	if connector.Script.Source == "" {
		return unusable{problem.InConfig(v.snapshot)}
	}
	return v.indexes.Script(strings.TrimPrefix(name, "script:"), connector)
}

// unusable stands for a script that could not be read. Its source keeps its last index.
type unusable struct{ why error }

func (u unusable) Scan(context.Context, func(index.Item) error) error { return u.why }
