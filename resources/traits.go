package resources

// Traits say what a tool works on. Trust and the authority diff decide by
// these, and never by the tool's name.
type Traits struct {
	// ReadsFiles and WritesFiles mean files of the project, under the rules of the file tools.
	ReadsFiles  bool
	WritesFiles bool
	// RunsProgram means that the tool starts the command in its argv argument.
	RunsProgram bool
	// RunsShell means that the tool runs a line of shell, which it does only in a sandbox.
	RunsShell bool
	// ReadsSources means that the tool returns text from the index.
	ReadsSources bool
	// ListsSources means that the tool tells how large and how fresh the sources are.
	ListsSources bool
	// ReadsMemory and WritesMemory mean the notes that agents keep. Writing them
	// is a side effect, though it needs no capability beyond read_only.
	ReadsMemory  bool
	WritesMemory bool
	// Delegates means that the tool starts a run of another agent. Only agent.invoke does.
	Delegates bool
}

// UsesFiles reports whether the tool reads or writes files of the project.
func (t Traits) UsesFiles() bool { return t.ReadsFiles || t.WritesFiles }

// UsesMemory reports whether the tool reads or writes notes.
func (t Traits) UsesMemory() bool { return t.ReadsMemory || t.WritesMemory }
