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

	Init    initCmd    `cmd:"" group:"Start" help:"Set up a project with a first agent. Never overwrites." example:"agt init"`
	Agent   agentCmd   `cmd:"" group:"Start" help:"Create agents, chat with them, run them, and undo their work." example:"agt agent chat coder" example:"agt agent run project-researcher 'How do we release?'"`
	Model   modelCmd   `cmd:"" group:"Start" help:"List, test and choose models." example:"agt model test"`
	Console consoleCmd `cmd:"" group:"Start" help:"Open the web console." example:"agt console"`
	Doctor  doctorCmd  `cmd:"" group:"Start" help:"Check that this machine has what the project needs." example:"agt doctor"`

	Tool   toolCmd   `cmd:"" group:"Equip agents" help:"List, bind and call tools." example:"agt tool list"`
	MCP    mcpCmd    `cmd:"" name:"mcp" group:"Equip agents" help:"Register, debug and pin MCP servers." example:"agt mcp probe files"`
	Skill  skillCmd  `cmd:"" group:"Equip agents" help:"List and read skills, or teach an assistant to set up agt." example:"agt skill list"`
	Memory memoryCmd `cmd:"" group:"Equip agents" help:"List and delete the notes that agents keep." example:"agt memory list"`

	Validate validateCmd `cmd:"" group:"Check and review" help:"Check every resource file, starting nothing." example:"agt validate --strict"`
	Test     testCmd     `cmd:"" group:"Check and review" help:"Replay the recorded tests offline, or ask the real model." example:"agt test" example:"agt test --live --update rejects-injection"`
	Watch    watchCmd    `cmd:"" group:"Check and review" help:"Check each save, and keep the index up to date." example:"agt watch --probe"`
	Status   statusCmd   `cmd:"" group:"Check and review" help:"List the resources that differ from the last commit." example:"agt status"`
	Diff     diffCmd     `cmd:"" group:"Check and review" help:"Show how resources have changed, or what agents can newly do." example:"agt diff --authority" example:"agt diff origin/main... --authority --fail-on-widen"`
	Commit   commitCmd   `cmd:"" group:"Check and review" help:"Commit the changed resources, and nothing else." example:"agt commit -m 'Let the reviewer read docs'"`
	Log      logCmd      `cmd:"" group:"Check and review" help:"List the commits that changed resources." example:"agt log agent/reviewer"`
	Restore  restoreCmd  `cmd:"" group:"Check and review" help:"Bring back a resource from git or the trash." example:"agt restore agent/reviewer --from HEAD~1"`

	Trust    trustCmd    `cmd:"" group:"Keep control" help:"Review and trust what the project's files ask for." example:"agt trust"`
	Approval approvalCmd `cmd:"" group:"Keep control" help:"Decide tool calls that wait for a person." example:"agt approval list"`
	Sandbox  sandboxCmd  `cmd:"" group:"Keep control" help:"Try the rules of an agent's sandbox." example:"agt sandbox run --agent coder -- go test ./..."`
	Usage    usageCmd    `cmd:"" group:"Keep control" help:"Add up the tokens and cost of runs." example:"agt usage --since 7d --by model"`

	Search  searchCmd  `cmd:"" group:"Search" help:"Search the index." example:"agt search 'how do we roll back' --limit 5"`
	Get     getCmd     `cmd:"" group:"Search" help:"Print an indexed document." example:"agt get docs/releasing.md"`
	Sync    syncCmd    `cmd:"" group:"Search" help:"Bring the index up to date." example:"agt sync filesystem:project"`
	Sources sourcesCmd `cmd:"" group:"Search" help:"Show each source's size, age and health." example:"agt sources"`

	Layer    layerCmd    `cmd:"" group:"Share and automate" help:"Share resources between projects, through git." example:"agt layer list"`
	Serve    serveCmd    `cmd:"" group:"Share and automate" help:"Offer tools and profiles to editors and other clients." example:"agt serve mcp"`
	Worker   workerCmd   `cmd:"" group:"Share and automate" help:"Run queued and scheduled agents." example:"agt worker --concurrency 8" example:"agt worker --drain"`
	Schedule scheduleCmd `cmd:"" group:"Share and automate" help:"List, run and delete schedules." example:"agt schedule list"`

	Schema     schemaCmd     `cmd:"" group:"Set up your editor and shell" help:"Print the JSON Schema of a kind of file." example:"agt schema agent"`
	Completion completionCmd `cmd:"" group:"Set up your editor and shell" help:"Print the lines that turn on shell completion." example:"agt completion bash >> ~/.bashrc"`
}
