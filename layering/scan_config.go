package layering

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agt/agt/resources"
)

// configFile is one of the config files. parsed is nil if it was unreadable.
type configFile struct {
	*definition
	parsed *resources.ConfigFile
}

// scanConfigs defines a layer's config files, and the profiles and script
// tools in them. A table in config.local.toml replaces config.toml's.
func (s *scanner) scanConfigs(layer resources.Layer) {
	tables := map[resources.ID]*definition{}
	if layer != resources.LayerProject {
		s.scanConfig(string(layer), s.project.File(layer, "config.toml"), tables)
		return
	}
	for _, file := range s.project.configCandidates() {
		if s.scanConfig("config", file, tables) {
			s.project.ConfigFile = s.project.Abs(file)
			break
		}
	}
	if !s.project.Explicit {
		s.scanConfig("local", s.project.File(layer, localFile), tables)
	}
}

// configCandidates names the files that may be the project's config, best
// first. Which exists can differ between loads, and between git revisions.
func (p Project) configCandidates() []string {
	if p.Explicit {
		return []string{p.rel(p.ConfigFile)}
	}
	return []string{p.File(resources.LayerProject, "config.toml"), "config/ctx.toml"}
}

func (s *scanner) scanConfig(name, file string, tables map[resources.ID]*definition) (found bool) {
	id := resources.ID{Kind: resources.KindConfig, Name: name}
	src, err := s.source(file)
	if errors.Is(err, fs.ErrNotExist) {
		return false
	}
	if err != nil {
		// config/ may have nothing to do with agt, so a problem with it matters only if the file is there.
		if file == "config/ctx.toml" && !exists(s.project.Abs(file)) {
			return false
		}
		broken := s.defineBroken(id, file, resources.Diagnostics{unreadable(file, err)})
		s.configs = append(s.configs, configFile{definition: broken})
		return true
	}
	parsed, ds := parseCached(s.cache, nil, src, resources.ParseConfig)
	byTable := map[resources.ID]resources.Diagnostics{}
	for _, d := range ds {
		if !d.Resource.Kind.Info().InConfig {
			d.Resource = id
		}
		byTable[d.Resource] = append(byTable[d.Resource], d)
	}
	origin := parsed.Origin
	config := s.define(id, nil, &origin, byTable[id])
	withScripts := s.withConnectorScripts(config, parsed)
	s.configs = append(s.configs, configFile{definition: config, parsed: s.project.withLayerPaths(withScripts)})

	add := func(d *definition) {
		if replaced := tables[d.ID]; replaced != nil {
			d.Shadows = replaced.File
			s.definitions = slices.DeleteFunc(s.definitions, func(x *definition) bool { return x == replaced })
		}
		tables[d.ID] = d
		d.diagnostics = slices.Concat(byTable[d.ID], d.diagnostics)
	}
	for _, name := range slices.Sorted(maps.Keys(parsed.Profiles)) {
		add(s.scanProfile(parsed.Profiles[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(parsed.ScriptTools)) {
		add(s.scanScriptTool(parsed.ScriptTools[name]))
	}
	for id, origin := range parsed.Broken {
		add(s.define(id, nil, &origin, nil))
		if id.Kind == resources.KindProfile {
			s.scripts[s.project.File(src.Layer, "agents", id.Name+".lua")] = true
		}
	}
	return true
}

func (s *scanner) scanProfile(table *resources.Profile) *definition {
	p := *table
	d := s.define(resources.ID{Kind: resources.KindProfile, Name: p.Name}, &p, &p.Origin, nil)
	if p.Script != nil {
		if src, ok := s.findScript(d, p.Script.Path, "agents"); ok {
			p, d.diagnostics = parseCached(s.cache, table, src, func(src resources.Source) (resources.Profile, resources.Diagnostics) {
				p, script := *table, *table.Script
				p.Script = &script
				ds := resources.ReadProfileScript(src, &p)
				return p, ds
			})
			d.include(src.File, p.Script.Version())
		}
	}
	d.override = p.Override
	return d
}

func (s *scanner) scanScriptTool(table *resources.ScriptTool) *definition {
	t := *table
	d := s.define(resources.ID{Kind: resources.KindTool, Name: t.Name}, &t, &t.Origin, nil)
	if src, ok := s.findScript(d, t.Script.Path, "tools"); ok {
		t, d.diagnostics = parseCached(s.cache, table, src, func(src resources.Source) (resources.ScriptTool, resources.Diagnostics) {
			t := *table
			ds := resources.ReadToolScript(src, &t)
			return t, ds
		})
		d.include(src.File, t.Script.Version())
	}
	return d
}

// scanLoneProfile defines a script in agents/ that no config table names.
func (s *scanner) scanLoneProfile(file string) {
	if s.scripts[file] {
		return
	}
	if src, ok := s.open(resources.ID{Kind: resources.KindProfile, Name: stem(file)}, file); ok {
		p, ds := parseCached(s.cache, nil, src, func(src resources.Source) (resources.Profile, resources.Diagnostics) {
			var p resources.Profile
			ds := resources.ReadProfileScript(src, &p)
			return p, ds
		})
		d := s.define(resources.ID{Kind: resources.KindProfile, Name: p.Name}, &p, &p.Origin, ds)
		d.override = p.Override
	}
}

// findScript reads the script of a config table, or gives d the error.
func (s *scanner) findScript(d *definition, written, folder string) (resources.Source, bool) {
	fail := func(hint, format string, args ...any) (resources.Source, bool) {
		d.diagnostics = append(d.diagnostics, d.origin.Errorf([]string{"path"}, hint, format, args...))
		return resources.Source{}, false
	}
	if written != "" && path.Ext(written) != ".lua" {
		return fail("a script's name ends in .lua", "%q is not a Lua script", written)
	}
	candidates := s.scriptCandidates(d, written, folder)
	if len(candidates) == 0 && d.Layer.Shared() != "" {
		return fail("give its path in the layer", "the script %q is outside %s", written, describeLayer(d.Layer))
	}
	if len(candidates) == 0 {
		return fail(unreadable("", errOutside).Hint, "the script %q is outside the project", written)
	}
	for _, file := range candidates {
		src, err := s.source(file)
		if errors.Is(err, fs.ErrNotExist) {
			s.missing = append(s.missing, file)
			continue
		}
		s.scripts[file] = true
		if err != nil {
			return fail(unreadable(file, err).Hint, "cannot read %s: %v", file, cause(err))
		}
		return src, true
	}
	hint := "create it, or correct path"
	if len(candidates) > 1 {
		hint = fmt.Sprintf("it is not at %s either; %s", candidates[1], hint)
	}
	return fail(hint, "the script %s does not exist", candidates[0])
}

// scriptCandidates names the places where a script may be. The global layer's
// are never in the project, which could then supply code that counts as trusted.
// A shared layer's are in that layer, so that its lock covers them.
func (s *scanner) scriptCandidates(d *definition, written, folder string) []string {
	if written == "" {
		return []string{s.project.File(d.Layer, folder, d.Name+".lua")}
	}
	if d.Layer.Shared() != "" {
		// In its own repository the layer's folder may be .ctx.
		written = strings.TrimPrefix(path.Clean(inLayer(".", written)), ".ctx/")
		if !fs.ValidPath(written) {
			return nil
		}
		return []string{s.project.File(d.Layer, written)}
	}
	written = filepath.FromSlash(inLayer(s.project.File(d.Layer), written))
	beside := against(filepath.Dir(s.project.Abs(d.File)), written)
	if d.Layer == resources.LayerGlobal {
		return []string{filepath.ToSlash(beside)}
	}
	var files []string
	for _, abs := range []string{against(s.project.Root, written), beside, against(filepath.Join(s.project.Root, ".ctx"), written)} {
		if within(s.project.Root, abs) {
			files = append(files, s.project.rel(abs))
		}
	}
	return slices.Compact(files)
}
