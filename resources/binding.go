package resources

import "encoding/json"

// Binding is tools/<name>.toml: a public tool name over a trusted
// implementation, which it can only narrow.
type Binding struct {
	Origin         Origin `json:"-"`
	Name           string `json:"name"`
	Implementation string `json:"implementation"`
	Description    string `json:"description"`
	Override       bool   `json:"override,omitempty"`
	// Config is a JSON object for the implementation, or nil.
	Config json.RawMessage `json:"config,omitempty"`
	// Fixed holds arguments that the model neither sees nor sets.
	Fixed        map[string]json.RawMessage `json:"fixed,omitempty"`
	Restrictions Restrictions               `json:"restrictions"`
}

// Restrictions narrow what a tool reaches. A zero field restricts nothing;
// an empty list in a file is an error, so that it is never taken for "all".
type Restrictions struct {
	Sources []string `json:"sources,omitempty"`
	// Paths holds files, folders or globs, relative to the project root.
	Paths          []string `json:"paths,omitempty"`
	MaxOutputBytes int      `json:"max_output_bytes,omitempty"`
}
