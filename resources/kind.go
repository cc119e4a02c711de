package resources

import "slices"

// Kind is a kind of resource.
type Kind string

// The kinds of resource. Each has a row in [Kinds].
const (
	KindAgent    Kind = "agent"
	KindProfile  Kind = "profile"
	KindTool     Kind = "tool"
	KindMCP      Kind = "mcp"
	KindSchedule Kind = "schedule"
	KindTest     Kind = "test"
	KindSkill    Kind = "skill"
	KindConfig   Kind = "config"
	KindLayer    Kind = "layer"
)

// KindInfo says what a kind is called, and where its files are.
type KindInfo struct {
	Kind Kind
	// Noun names one resource in a sentence, and Title heads a list of them.
	Noun, Title string
	// Intro explains the kind to someone who has no resource of it yet.
	Intro string
	// Folder is the kind's folder in a layer. It is empty for config files.
	Folder string
	// Pattern matches, below Folder, the file that defines a resource.
	// Companion, if any, matches other files that belong to one.
	Pattern, Companion string
	// InConfig says that a table in a config file can define one too.
	InConfig bool
}

// Kinds returns the table of kinds. Loading, watching, the git commands and the
// console all work from it. A new kind needs a row here, a file in schemas/,
// and its parser named in layering's scanEntry.
func Kinds() []KindInfo {
	return []KindInfo{{
		Kind: KindAgent, Noun: "agent", Title: "Agents", Folder: "agents", Pattern: "*.toml",
		Intro: "An agent is a model, a prompt and the tools it may use.",
	}, {
		Kind: KindProfile, Noun: "profile", Title: "Profiles", Folder: "agents", Pattern: "*.lua", InConfig: true,
		Intro: "A profile is a prompt and a set of tools for an editor to use.",
	}, {
		Kind: KindTool, Noun: "tool", Title: "Tool bindings", Folder: "tools", Pattern: "*.toml", Companion: "*.lua", InConfig: true,
		Intro: "A binding gives a tool a name of your own, and narrows what it reaches.",
	}, {
		Kind: KindMCP, Noun: "MCP server", Title: "MCP servers", Folder: "mcps", Pattern: "*/*/mcp.json", Companion: "*/*/tools.lock",
		Intro: "Paste a server's configuration to give agents its tools.",
	}, {
		Kind: KindSchedule, Noun: "schedule", Title: "Schedules", Folder: "schedules", Pattern: "*.toml",
		Intro: "A schedule runs an agent at set times.",
	}, {
		Kind: KindTest, Noun: "test", Title: "Tests", Folder: "tests", Pattern: "*.toml", Companion: "*" + recordingSuffix,
		Intro: "A test is an input for an agent, and what must come of it. agt agent record makes one from a run.",
	}, {
		Kind: KindSkill, Noun: "skill", Title: "Skills", Folder: "skills", Pattern: "*/" + SkillFile, Companion: "*/**",
		Intro: "A skill is instructions and files that an agent loads when a task calls for them.",
	}, {
		Kind: KindConfig, Noun: "config", Title: "Configuration",
		Intro: "Run agt init to set up a model and a source to search.",
	}, {
		Kind: KindLayer, Noun: "layer", Title: "Shared layers", Folder: "layers", Pattern: "*/" + LayerLockFile, Companion: "*/**",
		Intro: "A shared layer is a copy of another repository's resources. agt layer add makes one.",
	}}
}

// KindsIn returns the rows of the kinds that are kept in a folder, such as "agents".
func KindsIn(folder string) []KindInfo {
	return slices.DeleteFunc(Kinds(), func(info KindInfo) bool { return info.Folder != folder })
}

// KindNames returns the name of each kind, in the order of [Kinds].
func KindNames() []string {
	var names []string
	for _, info := range Kinds() {
		names = append(names, string(info.Kind))
	}
	return names
}

// Info returns the kind's row. For an unknown kind its Kind is empty.
func (k Kind) Info() KindInfo {
	for _, info := range Kinds() {
		if info.Kind == k {
			return info
		}
	}
	return KindInfo{Noun: string(k)}
}
