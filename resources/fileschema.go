package resources

import (
	"embed"
	"encoding/json"
	"strings"
	"sync"
)

//go:embed schemas/*.json
var schemaFiles embed.FS

// FileSchema returns the JSON Schema that files of a kind are validated
// against. A profile's describes its table in config.toml. The kind "policy"
// stands for policy.toml.
func FileSchema(kind Kind) ([]byte, error) {
	if kind == KindProfile {
		return profileSchema()
	}
	data, err := schemaFiles.ReadFile("schemas/" + string(kind) + ".json")
	if err != nil {
		return nil, CodeUsage.Errorf("there is no schema for %q", kind).
			WithHint("the kinds are " + strings.Join(KindNames(), ", ") + " and policy")
	}
	return data, nil
}

// profileSchema is the config schema narrowed to its [agents] table.
func profileSchema() ([]byte, error) {
	config := *configRule()
	config.Title, config.Description = "agt profiles", "The profile tables of config.toml."
	config.Properties, config.Additional = map[string]*rule{"agents": config.Properties["agents"]}, nil
	data, err := json.MarshalIndent(config, "", "  ")
	return append(data, '\n'), err
}

// rule is a schema in the part of JSON Schema that the files in schemas/ use.
// They are interpreted directly: compiling them would take longer than all the
// rest of a command. Tests hold this to the verdicts of a full validator.
type rule struct {
	Dialect     string          `json:"$schema,omitempty"`
	Title       string          `json:"title,omitempty"`
	Description string          `json:"description,omitempty"`
	Default     json.RawMessage `json:"default,omitempty"`
	// Type is empty for any value.
	Type string `json:"type,omitempty"`

	Properties    map[string]*rule `json:"properties,omitempty"`
	Additional    *additional      `json:"additionalProperties,omitempty"`
	PropertyNames *rule            `json:"propertyNames,omitempty"`
	Required      []string         `json:"required,omitempty"`

	Items       *rule `json:"items,omitempty"`
	MinItems    int   `json:"minItems,omitempty"`
	UniqueItems bool  `json:"uniqueItems,omitempty"`

	Enum      []string `json:"enum,omitempty"`
	MinLength int      `json:"minLength,omitempty"`
	Format    string   `json:"format,omitempty"`

	Minimum *float64 `json:"minimum,omitempty"`
	Maximum *float64 `json:"maximum,omitempty"`
}

// additional is the rule for keys that are not listed; nil if there may be none.
type additional struct{ rule *rule }

func (a *additional) UnmarshalJSON(data []byte) error {
	if string(data) == "false" {
		return nil
	}
	return json.Unmarshal(data, &a.rule)
}

func (a *additional) MarshalJSON() ([]byte, error) {
	if a.rule == nil {
		return []byte("false"), nil
	}
	return json.Marshal(a.rule)
}

var (
	agentRule    = lazyRule("agent")
	bindingRule  = lazyRule("tool")
	configRule   = lazyRule("config")
	layerRule    = lazyRule("layer")
	lockRule     = lazyRule("lock")
	policyRule   = lazyRule("policy")
	scheduleRule = lazyRule("schedule")
	serverRule   = lazyRule("mcp")
	skillRule    = lazyRule("skill")
	testRule     = lazyRule("test")
)

func lazyRule(name string) func() *rule {
	return sync.OnceValue(func() *rule {
		var r rule
		data, err := schemaFiles.ReadFile("schemas/" + name + ".json")
		if err == nil {
			err = json.Unmarshal(data, &r)
		}
		if err != nil {
			panic(err) // the files are part of the program
		}
		return &r
	})
}
