package engine

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/agt/agt/engine/internal/authority"
	"github.com/agt/agt/engine/internal/changes"
	"github.com/agt/agt/engine/internal/documents"
	"github.com/agt/agt/engine/internal/knowledge"
	"github.com/agt/agt/engine/internal/loop"
	"github.com/agt/agt/engine/internal/manage"
	"github.com/agt/agt/engine/internal/mcpclient"
	"github.com/agt/agt/engine/internal/memory"
	"github.com/agt/agt/engine/internal/models"
	"github.com/agt/agt/engine/internal/run"
	"github.com/agt/agt/engine/internal/s3"
	"github.com/agt/agt/engine/internal/sandbox"
	"github.com/agt/agt/engine/internal/tools/builtin"
	"github.com/agt/agt/engine/internal/tools/lua"
	"github.com/agt/agt/engine/internal/toolset"
	"github.com/agt/agt/engine/internal/tracing"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/engine/internal/worktree"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/layering/history"
	"github.com/agt/agt/resources"
)

// wire connects the engine's parts, from the lowest up. It does no I/O.
func (e *Engine) wire() error {
	options := e.options
	e.trust = trust.Checker{Store: trust.NewStore(e.project), All: options.Trust, Confirm: options.ConfirmTrust}
	e.models = models.Host{Environ: options.Environ, Providers: options.Providers, Secrets: e.secrets, CheckTrust: e.trust.Check}
	e.models.HomeDir, e.models.CacheDir = e.home(), e.cacheDir()
	e.models.Warn = e.warn
	luaRunner := lua.NewRunner(lua.Options{Environ: options.Environ, Secret: e.addSecret, Log: e.warn})
	e.documents = documents.NewExtractor(e.cacheDir(), e.project.Root, e.warn)
	e.indexes = &knowledge.Indexes{
		Trust:     e.trust,
		Embedder:  e.models.Embedder,
		Bucket:    s3.Host{Environ: options.Environ, Secret: e.addSecret}.Scanner,
		Script:    luaRunner.Scanner,
		Documents: e.documents,
		Warn:      e.warn,
	}
	e.editor = &manage.Editor{Trust: e.trust, Policies: e.policies, Reload: e.Reload}

	scripts, err := toolset.ReadScripts(options.Scripts)
	if err != nil {
		return err
	}
	e.tools = &toolset.Host{
		Program:      toolset.Program{BuiltIn: e.builtInTools, Compiled: options.Tools, Scripts: scripts},
		Profiles:     options.Profiles,
		Policies:     e.policies,
		Trust:        e.trust,
		Knowledge:    e.indexes,
		Lua:          luaRunner,
		MCP:          e.mcpOptions,
		Sandboxes:    &sandbox.Host{Environ: options.Environ, Warn: e.warn},
		JournalFiles: journalFiles,
		Warn:         e.warn,
	}
	e.models.CheckUnconfined = e.tools.CheckUnconfined
	e.catalog, err = e.newCatalog()
	if err != nil {
		return err
	}
	e.editor.Manager = manage.New(e.project, e.catalog, e.home())

	e.repo = history.Repo{Project: e.project, Catalog: e.catalog, Environ: options.Environ}
	e.runs = &run.Host{
		Files:     run.Files{Snapshot: e.Snapshot, Reload: e.Reload, Read: e.readIncluded, Repo: e.repo},
		Store:     run.Store{Open: e.journal, Existing: e.existingJournal},
		Tools:     e.tools,
		Models:    e.models,
		Worktrees: worktree.Repository{Project: e.project, Environ: options.Environ},
		Changes: changes.Host{
			Project: e.project,
			Environ: options.Environ,
			Journal: func() []string { return journalFiles(e.Snapshot()) },
			Mask:    builtin.Host{Secrets: e.secrets}.Mask,
			Warn:    e.warn,
		},
		Secrets: e.secrets,
		Tracer:  &tracing.Tracer{Getenv: e.getenv, Version: options.Version, Secret: e.addSecret, Warn: e.warn},
		Environ: options.Environ,
		Warn:    e.warn,
	}
	return nil
}

// builtInTools returns agt's own tools. It does no I/O.
func (e *Engine) builtInTools(reach toolset.Reach) []tool.Tool {
	tools := builtin.Tools(builtin.Host{
		Root:      reach.Root,
		Main:      e.project.Root,
		GlobalDir: e.project.GlobalDir,
		DataDir:   e.project.DataDir(),
		Environ:   e.options.Environ,
		Knowledge: reach.Sources,
		Skills:    reach.Skills,
		Documents: e.documents,
		Secrets:   e.secrets,
		Journal:   func() []string { return journalFiles(e.Snapshot()) },
		Protected: func() []string { return authority.ProtectedIn(e.Snapshot(), reach.Root) },
	})
	tools = append(tools, loop.AskTool(), loop.InvokeTool())
	tools = append(tools, memory.Tools(memory.Host{Agent: reach.Agent, Journal: e.journal, Redact: e.Redact})...)
	return append(tools, e.editor.Tools(e.probeForModel)...)
}

// readIncluded reads a project file that a resource names. Loading calls it, so it must not ask for the snapshot.
func (e *Engine) readIncluded(name string) (file, text string, err error) {
	host := builtin.Host{Root: e.project.Root, GlobalDir: e.project.GlobalDir, DataDir: e.project.DataDir(), Environ: e.options.Environ}
	return host.ReadIncluded(name)
}

func (e *Engine) newCatalog() (layering.Catalog, error) {
	implementations, err := e.tools.Catalog()
	catalog := layering.Catalog{Implementations: implementations, Providers: e.models.ProviderNames(), ReadFile: e.readIncluded}
	for _, p := range e.options.Profiles {
		catalog.Profiles = append(catalog.Profiles, p.Name)
	}
	return catalog, err
}

// policies returns the user's policy.toml as it is now, and the Go host's policy, if they exist.
func (e *Engine) policies() ([]*resources.Policy, resources.Diagnostics) {
	file, problems := e.policyFile.read(e.project)
	policies := []*resources.Policy{file, e.options.Policy}
	return slices.DeleteFunc(policies, func(p *resources.Policy) bool { return p == nil }), problems
}

func (e *Engine) mcpOptions() mcpclient.Options {
	return mcpclient.Options{
		Root:     e.project.Root,
		TokenDir: filepath.Join(e.project.GlobalDir, "tokens"),
		Version:  e.options.Version,
		Environ:  e.options.Environ,
		Secret:   e.addSecret,
		Sandbox:  e.serverBox,
		Warn:     e.warn,
		Ask:      e.options.AskForServer,
		Progress: e.options.OnProgress,
	}
}

func (e *Engine) home() string { return cmp.Or(e.getenv("HOME"), e.getenv("USERPROFILE")) }

// cacheDir is [os.UserCacheDir] for the engine's environment. It is not absolute if there is none.
func (e *Engine) cacheDir() string {
	switch runtime.GOOS {
	case "windows":
		return e.getenv("LOCALAPPDATA")
	case "darwin":
		return filepath.Join(e.home(), "Library", "Caches")
	}
	return cmp.Or(e.getenv("XDG_CACHE_HOME"), filepath.Join(e.home(), ".cache"))
}

func (e *Engine) addSecret(value string) { e.secrets().Add(value) }
