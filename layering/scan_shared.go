package layering

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/agt/agt/resources"
)

// scanSharedLayers defines the shared layers and their resources, in the order of their names.
func (s *scanner) scanSharedLayers() {
	if s.project.Explicit {
		return
	}
	for _, dir := range s.list(resources.KindLayer, sharedDir) {
		if _, err := s.tree.list(dir); !errors.Is(err, fs.ErrNotExist) {
			s.scanSharedLayer(resources.SharedLayer(path.Base(dir)))
		}
	}
}

// scanSharedLayer defines a layer's resources, and the layer itself as a
// resource to which all its files belong.
func (s *scanner) scanSharedLayer(layer resources.Layer) {
	first := len(s.definitions)
	s.scanLayer(layer)
	members := slices.Clone(s.definitions[first:])

	id := resources.ID{Kind: resources.KindLayer, Name: layer.Shared()}
	src, err := s.source(s.project.File(layer, resources.LayerLockFile))
	var d *definition
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && len(members) == 0:
		// Git leaves the folder of a deleted layer behind if it holds ignored files.
		return
	case missing:
		hint := fmt.Sprintf("`agt restore %s` brings back a lock that was committed; `agt layer add` makes a layer", id)
		d = s.defineBroken(id, src.File, resources.Diagnostics{errorIn(src.File, hint, "the layer %q has no lock", id.Name)})
	case err != nil:
		d = s.defineBroken(id, src.File, resources.Diagnostics{unreadable(src.File, err)})
	default:
		parsed, ds := parseCached(s.cache, nil, src, resources.ParseLayerLock)
		lock := *parsed
		d = s.define(id, &lock, &lock.Origin, ds)
	}
	if d.diagnostics.HasErrors() {
		cause := errorsOf(d.diagnostics, id)[0]
		for _, member := range members {
			for _, file := range member.Files {
				s.unvouched[file] = cause
			}
			d.Files = append(d.Files, member.Files...)
		}
		return
	}
	s.compareWithLock(d, d.value.(*resources.LayerLock), members)
}

// compareWithLock gives the layer d an error for each file that was changed by
// hand. A file that no resource reads, such as a program's cache, may be added.
func (s *scanner) compareWithLock(d *definition, lock *resources.LayerLock, members []*definition) {
	// hashes holds the hash that the lock expects of each file, or "" if the lock does not list it.
	hashes := map[string]string{}
	for _, member := range members {
		for _, file := range member.Files {
			hashes[file] = ""
		}
	}
	for name, hash := range lock.Files {
		hashes[s.project.File(d.Layer, name)] = hash
	}
	hint := fmt.Sprintf("to change a layer's resource, define one of the same name in the project, with `override = true`; "+
		"`agt restore %s` or `agt layer update %s` undoes the edit", d.ID, d.Name)
	for _, file := range slices.Sorted(maps.Keys(hashes)) {
		hash, err := s.hashOf(file)
		d.include(file, hash+".") // the dot keeps the version from being empty when the file is missing
		var problem resources.Diagnostic
		switch {
		case errors.Is(err, fs.ErrNotExist):
			problem = errorIn(file, hint, "this file of the shared layer %q is missing", d.Name)
		case err != nil:
			problem = unreadable(file, err)
		case hashes[file] == "":
			problem = errorIn(file, hint, "this file was added by hand to the shared layer %q", d.Name)
		case hashes[file] != hash:
			problem = errorIn(file, hint, "this file of the shared layer %q was edited by hand", d.Name)
		default:
			continue
		}
		problem.Resource = d.ID
		s.unvouched[file] = problem
		if !d.saturated() {
			d.diagnostics = append(d.diagnostics, problem)
		}
	}
}

// contentHashKey sets a file's hash apart from its parsed form in the cache.
type contentHashKey struct{}

// hashOf returns a file's content hash. If this load has read the file, it hashes those
// bytes, so that the lock is checked against exactly what was parsed.
func (s *scanner) hashOf(file string) (string, error) {
	if _, wasRead := s.read[file]; !wasRead {
		if _, err := s.source(file); err != nil {
			return "", err
		}
	}
	src := resources.Source{File: file, Data: s.read[file]}
	hash, _ := parseCached(s.cache, contentHashKey{}, src, func(src resources.Source) (string, resources.Diagnostics) {
		return resources.ContentHash(src.Data), nil
	})
	return hash, nil
}

// checkVouched disables d if one of these files belongs to a shared layer and does not match that layer's lock.
func (r *resolver) checkVouched(d *definition, files ...string) {
	for _, file := range files {
		cause, found := r.unvouched[file]
		if found && d.Kind != resources.KindLayer {
			r.disable(d, d.namePath, fmt.Sprintf("%s %q is unusable", noun(d.Kind), d.Name), cause)
			return
		}
	}
}

// checkSharedConfig returns what a config file may add to the effective
// config. That is nothing for a layer's file that was edited by hand, or that
// has a model or source in common with another shared layer.
func (r *resolver) checkSharedConfig(c configFile) *resources.ConfigFile {
	if c.parsed == nil || c.Layer.Shared() == "" {
		return c.parsed
	}
	if _, edited := r.unvouched[c.File]; edited {
		return c.parsed.Spoiled()
	}
	clashes := slices.Concat(
		clashesIn(r.configs, c, "model", func(f *resources.ConfigFile) map[string]*resources.Model { return f.Models },
			func(m *resources.Model) resources.Origin { return m.Origin }),
		clashesIn(r.configs, c, "source", func(f *resources.ConfigFile) map[string]*resources.Connector { return f.Connectors },
			func(c *resources.Connector) resources.Origin { return c.Origin }),
	)
	if len(clashes) == 0 {
		return c.parsed
	}
	c.diagnostics = append(c.diagnostics, clashes...)
	return c.parsed.Spoiled()
}

// clashesIn returns an error for each entry of one of c's tables that an
// earlier shared layer has too, unless the project has its own.
func clashesIn[T any](
	configs []configFile, c configFile, what string,
	table func(*resources.ConfigFile) map[string]*T, originOf func(*T) resources.Origin,
) (clashes resources.Diagnostics) {
	for name, entry := range table(c.parsed) {
		var rival *T
		for _, other := range configs {
			switch {
			case other.parsed == nil || table(other.parsed)[name] == nil:
			case other.Layer == resources.LayerProject:
				rival = nil
			case other.Layer.Shared() != "" && other.Layer < c.Layer:
				rival = table(other.parsed)[name]
			}
		}
		if rival != nil {
			const hint = "define it in the project's config.toml, which overrides both; or delete one of the layers"
			clashes = append(clashes, originOf(entry).Errorf(nil, hint, "%s %q is defined twice: here and at %s", what, name, originOf(rival).At()))
		}
	}
	return clashes
}

func errorIn(file, hint, format string, args ...any) resources.Diagnostic {
	return resources.Origin{File: file}.Errorf(nil, hint, format, args...)
}
