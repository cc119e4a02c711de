// Package engine wires resource files, the index, models, tools and the
// journal together, and offers them as a few services. The CLI, the server,
// the console and the agent tools all call these.
//
// Nothing is opened before it is needed, so [Open] and the services' static
// methods read resource files and no more.
package engine

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"

	"github.com/agt/agt/engine/internal/documents"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/knowledge"
	"github.com/agt/agt/engine/internal/manage"
	"github.com/agt/agt/engine/internal/models"
	"github.com/agt/agt/engine/internal/proc"
	"github.com/agt/agt/engine/internal/queue"
	"github.com/agt/agt/engine/internal/run"
	"github.com/agt/agt/engine/internal/secret"
	"github.com/agt/agt/engine/internal/tools/lua"
	"github.com/agt/agt/engine/internal/toolset"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/engine/profile"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/layering/history"
	"github.com/agt/agt/resources"
)

// Options is what the host brings. The zero value is plain agt.
type Options struct {
	// Tools are compiled tools, each named "go.…".
	Tools []tool.Tool
	// Scripts are privileged Lua tools that come with the program, and so are
	// trusted. Each needs Name and Script.Source, and is offered as tool NAME
	// and implementation lua.NAME.
	Scripts []resources.ScriptTool
	// Profiles are compiled profiles.
	Profiles []profile.Profile
	// Providers are model providers, by the name that [models] tables use.
	Providers map[string]model.Provider
	// Policy applies beside the user's policy.toml. The stricter wins.
	Policy *resources.Policy
	// Version is the program's, as told to clients and servers.
	Version string

	// ConfigFile, if set, is loaded with the folders beside it, and no other layer.
	ConfigFile string
	// NoGlobal leaves out the global layer's resources.
	NoGlobal bool
	// Environ is the environment; the process's if nil.
	Environ []string
	// Trust trusts all of the project for as long as the engine is open, and records nothing.
	Trust bool
	// ConfirmTrust, if set, is asked before something untrusted is used. A yes is recorded.
	ConfirmTrust func(context.Context, []*TrustItem) bool
	// Warn, if set, is told of problems that stop nothing.
	Warn func(message string)
	// AskForServer, if set, puts an MCP server's question to a person, until ctx ends. Otherwise each is declined.
	AskForServer func(context.Context, ServerQuestion) ServerAnswer
	// OnProgress, if set, is told how far an MCP server has come with a call. It must not block.
	OnProgress func(ServerProgress)
}

// Engine is one open project. It is safe for concurrent use.
type Engine struct {
	options    Options
	project    layering.Project
	catalog    layering.Catalog
	secrets    func() *secret.Set
	policyFile policyFile

	// The parts, which wire connects. None of them knows the engine.
	trust     trust.Checker
	models    models.Host
	indexes   *knowledge.Indexes
	documents *documents.Extractor
	editor    *manage.Editor
	tools     *toolset.Host
	repo      history.Repo
	runs      *run.Host

	snapshot atomic.Pointer[layering.Snapshot]
	// watching is a watcher's loader, which knows the last good versions.
	watching  atomic.Pointer[layering.Loader]
	reloading sync.Mutex
	workers   workers

	// mu may be held for long, while a person or a database answers.
	mu     sync.Mutex
	opened *journal.Journal
	queue  *queue.Queue
}

// Open finds the project that holds dir and loads its resources. Problems in
// them are the snapshot's diagnostics, not an error.
func Open(dir string, options Options) (*Engine, error) {
	if options.Environ == nil {
		options.Environ = os.Environ()
	}
	e := &Engine{options: options}
	e.secrets = sync.OnceValue(e.knownSecrets)
	var err error
	e.project, err = layering.Locate(dir, layering.Options{ConfigFile: options.ConfigFile, NoGlobal: options.NoGlobal, Getenv: e.getenv})
	if err != nil {
		return nil, err
	}
	if err := e.wire(); err != nil {
		return nil, err
	}
	e.Reload()
	return e, nil
}

// RunChild never returns in a process that an engine started to run a Lua script
// or to read documents, and returns at once in any other. Call it first in main
// and in TestMain; cli.Main does.
func RunChild() {
	lua.RunChild()
	documents.RunChild()
}

// Snapshot returns the resources as last loaded.
func (e *Engine) Snapshot() *layering.Snapshot { return e.snapshot.Load() }

// Reload reads the resource files again. What is already running keeps the
// snapshot it began with.
func (e *Engine) Reload() *layering.Snapshot {
	e.reloading.Lock()
	defer e.reloading.Unlock()
	if loader := e.watching.Load(); loader != nil {
		e.snapshot.Store(loader.Load())
	} else {
		e.snapshot.Store(e.project.Load(e.catalog))
	}
	return e.Snapshot()
}

// Close sends the traces that are left, and closes the journal and the index.
func (e *Engine) Close() error {
	e.runs.Tracer.Close()
	e.mu.Lock()
	defer e.mu.Unlock()
	var errs []error
	if e.queue != nil {
		errs = append(errs, e.queue.Close())
	}
	if e.opened != nil {
		errs = append(errs, e.opened.Close())
	}
	e.opened = nil
	e.queue = nil
	e.documents.Close()
	return errors.Join(append(errs, e.indexes.Close())...)
}

// Redact masks in text the credentials that the engine knows of.
func (e *Engine) Redact(text string) string { return e.secrets().Redact(text) }

// knownSecrets starts from the variables that look like credentials or that
// the config names as such. Adapters add those that they read.
func (e *Engine) knownSecrets() *secret.Set {
	secrets, config := new(secret.Set), e.Snapshot().Config
	secrets.AddEnviron(e.options.Environ)
	for _, name := range []string{config.DB.URLEnv, config.Embedding.APIKeyEnv, config.Server.TokenEnv} {
		secrets.Add(e.getenv(name))
	}
	for _, m := range config.Models {
		secrets.Add(e.getenv(m.APIKeyEnv))
		for _, name := range m.EnvHTTPHeaders {
			secrets.Add(e.getenv(name))
		}
	}
	return secrets
}

func (e *Engine) getenv(name string) string {
	value, _ := proc.LookupEnv(e.options.Environ, name)
	return value
}

func (e *Engine) warn(message string) {
	if e.options.Warn != nil {
		e.options.Warn(e.Redact(message))
	}
}
