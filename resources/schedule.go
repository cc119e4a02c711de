package resources

// Schedule is schedules/<name>.toml, with defaults filled in.
type Schedule struct {
	Origin   Origin `json:"-"`
	Name     string `json:"name"`
	Override bool   `json:"override,omitempty"`
	Agent    string `json:"agent"`
	Input    string `json:"input"`
	Cron     string `json:"cron"`
	// Timezone is an IANA name; "UTC" by default.
	Timezone string `json:"timezone"`
	Enabled  bool   `json:"enabled"`
	// Worktree gives each run its own branch and checkout.
	Worktree bool `json:"worktree,omitempty"`
	// OnFailure is a program, with its arguments, that is told of a run that went wrong.
	// It is a pointer so that schedules can be compared.
	OnFailure *[]string `json:"on_failure,omitempty"`
}

// OnFailureArgv returns OnFailure, or nil if it is not set.
func (s *Schedule) OnFailureArgv() []string {
	if s.OnFailure == nil {
		return nil
	}
	return *s.OnFailure
}

// OnFailureLine returns OnFailure for people, with credentials masked.
func (s *Schedule) OnFailureLine() string { return commandLine(s.OnFailureArgv()) }

// ParseSchedule reads schedules/<name>.toml.
func ParseSchedule(src Source) (*Schedule, Diagnostics) {
	p := parseTOML(src)
	p.findCredentials(p.root, keepOutOfFiles)
	p.checkFile(scheduleRule())
	s := &Schedule{Name: src.stem(), Timezone: "UTC", Enabled: true}
	p.decode(p.root.Get("schedule"), s)
	if argv := s.OnFailureArgv(); len(argv) > 0 && argv[0] == "" {
		p.errorf(p.root.Get("schedule", "on_failure").Start, "begin the list with a program", "the program of on_failure is empty")
	}
	var diags Diagnostics
	s.Origin, diags = p.finish(ID{KindSchedule, s.Name}, p.root, s)
	return s, diags
}
