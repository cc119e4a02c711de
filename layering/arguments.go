package layering

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/agt/agt/resources"
)

// schemaCheck checks an object against its schema one key at a time, so that
// an error has a position, and [fixed] need not hold every required argument.
type schemaCheck struct {
	// partial is nil if the schema does not compile. That error is reported where the tool is defined.
	partial        *resources.Schema
	keys, required []string
	// open says that the schema may accept keys that are not in keys.
	open bool
	// verdicts caches the result for each key and value, since many bindings have the same.
	verdicts map[string]error
}

// schemaLimit bounds what a long-lived Loader remembers.
const schemaLimit = 4096

func (c *cache) schema(raw json.RawMessage) *schemaCheck {
	if check, ok := c.schemas[string(raw)]; ok {
		return check
	}
	if c.schemas == nil || len(c.schemas) >= schemaLimit {
		c.schemas = map[string]*schemaCheck{}
	}
	check := &schemaCheck{verdicts: map[string]error{}, open: true}
	c.schemas[string(raw)] = check
	var keywords, properties map[string]json.RawMessage
	if json.Unmarshal(raw, &keywords) != nil {
		return check
	}
	// Either may be absent.
	_ = json.Unmarshal(keywords["properties"], &properties)
	_ = json.Unmarshal(keywords["required"], &check.required)
	check.keys = slices.Sorted(maps.Keys(properties))
	extra := string(keywords["additionalProperties"])
	check.open = extra != "false" && (extra != "" || properties == nil)
	for _, keyword := range []string{"patternProperties", "allOf", "anyOf", "oneOf", "$ref"} {
		check.open = check.open || keywords[keyword] != nil
	}
	// Keywords about the object as a whole, such as "required", would reject a single key.
	kept := []string{"$schema", "$id", "$defs", "definitions", "properties", "patternProperties", "additionalProperties"}
	maps.DeleteFunc(keywords, func(keyword string, _ json.RawMessage) bool { return !slices.Contains(kept, keyword) })
	if reduced, err := json.Marshal(keywords); err == nil {
		check.partial, _ = resources.CompileSchema(reduced)
	}
	return check
}

// verdict returns why a value does not fit the schema of its key, or nil.
func (c *schemaCheck) verdict(key string, value json.RawMessage) error {
	memo := key + "=" + string(value)
	verdict, ok := c.verdicts[memo]
	if ok || c.partial == nil {
		return verdict
	}
	object, verdict := json.Marshal(map[string]json.RawMessage{key: value})
	if verdict == nil {
		verdict = c.partial.Validate(object)
	}
	if len(c.verdicts) < schemaLimit {
		c.verdicts[memo] = verdict
	}
	return verdict
}

// checkTable checks the values of a binding's [config] or [fixed].
func (c *schemaCheck) checkTable(d *definition, table, what, impl string, values map[string]json.RawMessage) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if d.saturated() {
			return
		}
		at := []string{table, key}
		if !c.open && !slices.Contains(c.keys, key) {
			hint := cmp.Or(resources.Suggest(key, c.keys), "it has "+cmp.Or(join(c.keys), "none"))
			d.errorf(at, hint, "%s has no %s %q", impl, what, key)
			continue
		}
		if err := c.verdict(key, values[key]); err != nil {
			oneLine := strings.Join(strings.Fields(err.Error()), " ")
			d.errorf(at, "change the value to fit the schema", "invalid %s for %s: %s", what, impl, oneLine)
		}
	}
}

func (r *resolver) checkFixed(d *definition, b *resources.Binding, impl Implementation) {
	if len(b.Fixed) > 0 && impl.InputSchema != nil {
		r.cache.schema(impl.InputSchema).checkTable(d, "fixed", "argument", b.Implementation, b.Fixed)
	}
}

func (r *resolver) checkConfig(d *definition, b *resources.Binding, impl Implementation) {
	var config map[string]json.RawMessage
	_ = json.Unmarshal(b.Config, &config) // an object, or absent
	if impl.ConfigSchema == nil {
		if len(config) > 0 {
			d.errorf([]string{"config"}, "remove it; [fixed] pins arguments", "%s takes no [config]", b.Implementation)
		}
		return
	}
	check := r.cache.schema(impl.ConfigSchema)
	check.checkTable(d, "config", "setting", b.Implementation, config)
	for _, key := range check.required {
		if config[key] == nil {
			d.errorf([]string{"tool", "implementation"}, "add it to a [config] table", "%s needs the setting %q", b.Implementation, key)
		}
	}
	var source string
	if !slices.Contains(impl.Enforces, "sources") || json.Unmarshal(config["source"], &source) != nil {
		return
	}
	at := []string{"config", "source"}
	allowed := b.Restrictions.Sources
	switch {
	case len(allowed) == 0:
		r.useSource(d, at, source)
	case !slices.Contains(allowed, source):
		d.errorf(at, "use one of "+join(allowed), "source %q is not among restrictions.sources, so the tool could find nothing", source)
	}
}
