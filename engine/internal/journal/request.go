package journal

// Kind says who advances a run.
type Kind string

// The kinds of run.
const (
	// KindDirect is advanced by the command that starts or resumes it.
	KindDirect Kind = "direct"
	// KindQueued is advanced by workers.
	KindQueued Kind = "queued"
	// KindServed has no model: it records the calls of an outside client.
	KindServed Kind = "served"
	// KindDelegated is advanced by its parent, inside the call that started it.
	KindDelegated Kind = "delegated"
)

// queuedOnBranch stands for KindQueued in the table of runs, for a run that has a branch. A worker of the
// first release may outlive an upgrade. It must not find such a run, which it would run on the project's own files.
const queuedOnBranch = "queued_on_branch"

// Request is what a run was asked to do.
type Request struct {
	Kind  Kind   `json:"kind"`
	Agent string `json:"agent"`
	Input string `json:"input"`
	// Model is an alias to use in place of the agent's.
	Model string `json:"model,omitempty"`
	// Key, if set, is unique among runs.
	Key      string `json:"key,omitempty"`
	Schedule string `json:"schedule,omitempty"`
	// Parent is the run that this one came from, and Relation says how.
	Parent   string   `json:"parent,omitempty"`
	Relation Relation `json:"relation,omitempty"`
	// Root is set for a delegated run: the run at the top of its tree.
	Root string `json:"root,omitempty"`
	// Branch, if set, is where the run works, in a checkout of its own.
	Branch string `json:"branch,omitempty"`
	// MaxTurns and TimeoutSeconds, if set, take the place of the agent's.
	MaxTurns       int `json:"max_turns,omitempty"`
	TimeoutSeconds int `json:"timeout_seconds,omitempty"`
}

// indexedKind returns the run's kind as the table of runs has it.
func (r Request) indexedKind() string {
	if r.Kind == KindQueued && r.Branch != "" {
		return queuedOnBranch
	}
	return string(r.Kind)
}

// Relation says what a run is to its parent.
type Relation string

// The relations.
const (
	// RelationFollowUp adds a message to the parent's conversation.
	RelationFollowUp Relation = "follow_up"
	// RelationAnswer answers the question at which the parent's conversation stopped.
	RelationAnswer Relation = "answer"
	// RelationDelegated does a task that the parent handed over, in a conversation of its own.
	RelationDelegated Relation = "delegated"
)

// Continues reports whether the run inherits its parent's conversation.
func (r Request) Continues() bool {
	return r.Relation == RelationFollowUp || r.Relation == RelationAnswer
}

// Pin is what a run depends on.
type Pin struct {
	// Versions maps each thing, named for people, to a hash of it.
	Versions map[string]string `json:"versions"`
	// Model is "provider/model", for people.
	Model string       `json:"model,omitempty"`
	Tools []PinnedTool `json:"tools,omitempty"`
	// NotResumable says why the run cannot be resumed, if so.
	NotResumable string `json:"not_resumable,omitempty"`
	// Commit is the repository's HEAD; Dirty, whether resources differed from it.
	Commit string `json:"commit,omitempty"`
	Dirty  bool   `json:"dirty,omitempty"`
}

// PinnedTool identifies a tool of a run.
type PinnedTool struct {
	Name           string `json:"name"`
	Implementation string `json:"implementation"`
	// Version is the binding's, if there is one.
	Version string `json:"version,omitempty"`
}
