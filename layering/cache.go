package layering

import (
	"bytes"
	"slices"

	"github.com/agt/agt/resources"
)

// cache keeps what the previous load parsed and compiled.
type cache struct {
	earlier, current map[cacheKey]cached
	schemas          map[string]*schemaCheck
}

// cacheKey is a file, and the config table that a script is read for.
type cacheKey struct {
	file  string
	table any
}

type cached struct {
	data        []byte
	value       any
	diagnostics resources.Diagnostics
}

// turn starts a new load, forgetting what the last one did not use.
func (c *cache) turn() {
	c.earlier = c.current
	c.current = make(map[cacheKey]cached, len(c.earlier))
}

// parseCached parses src, or returns the earlier result if its bytes are the same.
// Snapshots share the values that it returns: copy one before changing it.
func parseCached[T any](c *cache, table any, src resources.Source, parse parser[T]) (T, resources.Diagnostics) {
	if c.current == nil {
		return parse(src)
	}
	key := cacheKey{src.File, table}
	hit, ok := c.current[key]
	if !ok {
		hit, ok = c.earlier[key]
	}
	if !ok || !bytes.Equal(hit.data, src.Data) {
		hit = cached{data: src.Data}
		hit.value, hit.diagnostics = parse(src)
	}
	c.current[key] = hit
	return hit.value.(T), slices.Clone(hit.diagnostics)
}
