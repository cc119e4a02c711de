package cli

// globals are the flags of every command.
type globals struct {
	Dir      string      `short:"C" placeholder:"DIR" default:"." help:"Run as if started in DIR."`
	Config   string      `placeholder:"FILE" help:"Load this config file and the folders beside it, and no other layer ($CTX_CONFIG)."`
	NoGlobal bool        `help:"Leave out the global layer."`
	JSON     bool        `help:"Write one JSON value to stdout."`
	Yes      bool        `short:"y" help:"Confirm without asking. Never approves a tool call."`
	TrustAll bool        `name:"trust" help:"Trust the project for this one command."`
	Version  versionFlag `help:"Print the version."`
}

// commands is the command tree. Every command has a help tag and an example tag.
type commands struct {
	globals

	Init initCmd `cmd:"" group:"Resources" help:"Set up a project with a config and a first agent. Never overwrites." example:"agt init"`

	Validate validateCmd `cmd:"" group:"Resources" help:"Check every resource file, starting nothing." example:"agt validate --strict"`
	Schema   schemaCmd   `cmd:"" group:"Resources" help:"Print the JSON Schema of a kind of file." example:"agt schema agent"`

	Agent agentCmd `cmd:"" group:"Resources" help:"Define, run and inspect agents." example:"agt agent run project-researcher 'How do we release?'"`

	Tool toolCmd `cmd:"" group:"Resources" help:"List, bind and call tools." example:"agt tool list"`

	MCP mcpCmd `cmd:"" name:"mcp" group:"Resources" help:"Register, debug and pin MCP servers." example:"agt mcp probe files"`

	Status  statusCmd  `cmd:"" group:"Review" help:"List the resources that differ from the last commit." example:"agt status"`
	Diff    diffCmd    `cmd:"" group:"Review" help:"Show how resources have changed, or what agents can newly do." example:"agt diff --authority" example:"agt diff origin/main... --authority --fail-on-widen"`
	Commit  commitCmd  `cmd:"" group:"Review" help:"Commit the changed resources, and nothing else." example:"agt commit -m 'Let the reviewer read docs'"`
	Log     logCmd     `cmd:"" group:"Review" help:"List the commits that changed resources." example:"agt log agent/reviewer"`
	Restore restoreCmd `cmd:"" group:"Review" help:"Bring back a resource from git or the trash." example:"agt restore agent/reviewer --from HEAD~1"`
	Watch   watchCmd   `cmd:"" group:"Review" help:"Report on each save, and keep the index up to date." example:"agt watch --probe"`
	Console consoleCmd `cmd:"" group:"Review" help:"Open the web console." example:"agt console"`

	Serve serveCmd `cmd:"" group:"Other clients" help:"Offer tools and profiles to editors and other clients." example:"agt serve mcp"`
	Skill skillCmd `cmd:"" group:"Other clients" help:"Teach a coding assistant to set up agt." example:"agt skill install"`

	Trust    trustCmd    `cmd:"" group:"Authority" help:"Review and trust what the project's files ask for." example:"agt trust"`
	Approval approvalCmd `cmd:"" group:"Authority" help:"Decide tool calls that wait for a person." example:"agt approval list"`

	Worker   workerCmd   `cmd:"" group:"Unattended" help:"Run queued and scheduled agents." example:"agt worker --concurrency 8" example:"agt worker --drain"`
	Schedule scheduleCmd `cmd:"" group:"Unattended" help:"List and delete schedules." example:"agt schedule list"`

	Sync    syncCmd    `cmd:"" group:"Search" help:"Bring the index up to date." example:"agt sync filesystem:project"`
	Search  searchCmd  `cmd:"" group:"Search" help:"Search the index." example:"agt search 'how do we roll back' --limit 5"`
	Get     getCmd     `cmd:"" group:"Search" help:"Print an indexed document." example:"agt get docs/releasing.md"`
	Sources sourcesCmd `cmd:"" group:"Search" help:"Show each source's size, age and health." example:"agt sources"`

	Doctor     doctorCmd     `cmd:"" group:"Set-up" help:"Check that this machine has what the project needs." example:"agt doctor"`
	Completion completionCmd `cmd:"" group:"Set-up" help:"Print the lines that turn on shell completion." example:"agt completion bash >> ~/.bashrc"`
}
