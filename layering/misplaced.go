package layering

import (
	"path"
	"slices"
	"strings"

	"github.com/agt/agt/resources"
)

func (s *scanner) notLoaded(file, why, hint string) {
	s.diagnostics = append(s.diagnostics, resources.Diagnostic{
		Severity: resources.SeverityWarning, Position: resources.Position{File: file, Line: 1, Column: 1},
		Message: "this file is not loaded, because " + why, Hint: hint,
	})
}

// warnMisplaced warns of files that were probably meant as resources, but are not loaded.
// It skips a project with an explicit config file, whose folder may hold anything.
func (s *scanner) warnMisplaced(layer resources.Layer) {
	p := s.project
	if p.Explicit {
		return
	}
	names := s.glance(p.File(layer))
	if layer == resources.LayerProject && slices.Contains(names, "policy.toml") && !sameFile(p.Dir, p.GlobalDir) {
		s.notLoaded(p.File(layer, "policy.toml"), "a project cannot set the host's policy",
			"move it to "+p.File(resources.LayerGlobal, "policy.toml")+", or narrow each agent in [agent.permissions]")
	}
	for _, kind := range resources.Kinds() {
		// The folder's name in the singular, such as agent/.
		if kind.Pattern == "*.toml" && slices.Contains(names, string(kind.Kind)) {
			s.warnOfTOMLIn(p.File(layer, string(kind.Kind)), p.File(layer, kind.Folder))
		}
	}
	if slices.Contains(names, "mcp.json") {
		s.notLoaded(p.File(layer, "mcp.json"), "each server has a folder of its own", "run `agt mcp import` on it, then delete it")
	}
}

// warnMisnamed names those of a resource folder's files that have the wrong ending, or lie a folder too deep.
func (s *scanner) warnMisnamed(dir string, files []string) {
	for _, file := range files {
		lower := strings.ToLower(file)
		switch ext := path.Ext(lower); {
		case path.Ext(file) == ".toml":
		case ext == ".toml" || ext == ".yaml" || ext == ".yml" || strings.HasSuffix(lower, ".toml.txt"):
			s.notLoaded(file, `its name does not end in ".toml"`, "write it in TOML, and name it so")
		case ext == "":
			s.warnOfTOMLIn(file, dir)
		}
	}
}

func (s *scanner) warnOfTOMLIn(dir, right string) {
	for _, name := range s.glance(dir) {
		if path.Ext(name) == ".toml" && !ignored(name) {
			s.notLoaded(path.Join(dir, name), "it is in the wrong folder", "move it to "+right+`, or hide its folder by a leading "."`)
		}
	}
}
