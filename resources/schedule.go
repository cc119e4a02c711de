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
}
