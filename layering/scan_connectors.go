package layering

import (
	"maps"
	"slices"

	"github.com/agt/agt/resources"
)

// withConnectorScripts returns a config file in which each script connector has its script.
// The scripts become part of config, the file's definition, and so do their errors.
// parsed is shared with other loads, and stays as it is.
func (s *scanner) withConnectorScripts(config *definition, parsed *resources.ConfigFile) *resources.ConfigFile {
	file := *parsed
	file.Connectors = maps.Clone(parsed.Connectors)
	for _, name := range slices.Sorted(maps.Keys(parsed.Connectors)) {
		table := parsed.Connectors[name]
		if table.Script == nil {
			continue
		}
		// findScript points its error at the path key of the origin that it is given.
		entry := *config
		entry.origin, entry.diagnostics = &table.Origin, nil
		if src, ok := s.findScript(&entry, table.Script.Path, ""); ok {
			file.Connectors[name], entry.diagnostics = parseCached(s.cache, table, src, table.WithScript)
			config.include(src.File, file.Connectors[name].Script.Version())
		}
		for _, problem := range entry.diagnostics {
			problem.Resource = config.ID
			config.diagnostics = append(config.diagnostics, problem)
		}
	}
	config.Files = slices.Compact(config.Files)
	return &file
}
