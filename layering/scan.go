package layering

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/agt/agt/resources"
)

const (
	localFile  = "config.local.toml"
	serverFile = "mcp.json"
	lockFile   = "tools.lock"
)

// definition is a resource as one layer states it.
type definition struct {
	Entry
	// value is a copy of the parsed resource, and origin points into it.
	// Both are nil if there was nothing to parse.
	value  any
	origin *resources.Origin
	// namePath is where in origin the name is declared.
	namePath    []string
	override    bool
	diagnostics resources.Diagnostics
}

// scanner parses the files of every layer, without relating them to each other.
type scanner struct {
	project Project
	tree    tree
	cache   *cache
	// shared accepts references to what is not defined.
	shared bool

	read        map[string][]byte
	configs     []configFile
	definitions []*definition
	categories  []Category
	// scripts holds the Lua files that config tables name.
	scripts map[string]bool
	missing []string
	// unlisted holds the errors of the project's resource folders, by the
	// kind of resource they might hold.
	unlisted    map[resources.Kind]resources.Diagnostic
	diagnostics resources.Diagnostics
}

func (p Project) scan(t tree, c *cache) *scanner {
	s := &scanner{project: p, tree: t, cache: c, read: map[string][]byte{}, scripts: map[string]bool{}, unlisted: map[resources.Kind]resources.Diagnostic{}}
	for _, layer := range p.layers() {
		s.scanConfigs(layer)
		s.warnMisplaced(layer)
		for _, file := range s.listKind(resources.KindAgent, p.File(layer, "agents")) {
			switch path.Ext(file) {
			case ".toml":
				s.scanAgent(file)
			case ".lua":
				s.scanLoneProfile(file)
			}
		}
		for _, file := range s.listKind(resources.KindTool, p.File(layer, "tools")) {
			if path.Ext(file) == ".toml" {
				s.scanBinding(file)
			}
		}
		for _, file := range s.listKind(resources.KindSchedule, p.File(layer, "schedules")) {
			if path.Ext(file) == ".toml" {
				s.scanSchedule(file)
			}
		}
		for _, dir := range p.ServerDirs(layer) {
			for _, category := range s.list(resources.KindMCP, dir) {
				s.scanCategory(category)
			}
		}
	}
	return s
}

// listKind is list for a folder of TOML resources. It warns of the files that only look like one.
func (s *scanner) listKind(kind resources.Kind, dir string) []string {
	files := s.list(kind, dir)
	if !s.project.Explicit {
		s.warnMisnamed(dir, files)
	}
	return files
}

// list returns the files in a folder that may hold resources of some kind.
func (s *scanner) list(kind resources.Kind, dir string) []string {
	files, _ := s.listIfDir(kind, dir)
	return files
}

func (s *scanner) listIfDir(kind resources.Kind, dir string) (files []string, isDir bool) {
	names, err := s.tree.list(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		d := unreadable(dir, err)
		s.diagnostics = append(s.diagnostics, d)
		if layerOf(dir) == resources.LayerProject {
			s.unlisted[kind] = d
		}
	}
	for _, name := range names {
		if !ignored(name) {
			files = append(files, path.Join(dir, name))
		}
	}
	return files, err == nil
}

func (s *scanner) source(file string) (resources.Source, error) {
	data, err := s.tree.read(file)
	if err == nil {
		s.read[file] = data
	}
	return resources.Source{File: file, Layer: layerOf(file), Data: data}, err
}

// open reads a resource's file. One that cannot be read is defined as broken.
func (s *scanner) open(id resources.ID, file string) (resources.Source, bool) {
	src, err := s.source(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.defineBroken(id, file, resources.Diagnostics{unreadable(file, err)})
	}
	return src, err == nil
}

func (s *scanner) defineBroken(id resources.ID, file string, ds resources.Diagnostics) *definition {
	d := &definition{Entry: Entry{ID: id, Layer: layerOf(file), File: file, Files: []string{file}}, diagnostics: ds}
	s.definitions = append(s.definitions, d)
	return d
}

func (s *scanner) define(id resources.ID, value any, origin *resources.Origin, ds resources.Diagnostics) *definition {
	d := s.defineBroken(id, origin.File, ds)
	d.value, d.origin = value, origin
	if origin.Parsed() {
		d.Version = origin.Version
	}
	return d
}

// include makes a further file part of the resource and of its version.
func (d *definition) include(file, version string) {
	d.Files = append(d.Files, file)
	if d.Version == "" || version == "" {
		d.Version = ""
		return
	}
	sum := sha256.Sum256([]byte(d.Version + " " + version))
	d.Version = hex.EncodeToString(sum[:16])
}

func (s *scanner) scanAgent(file string) {
	if src, ok := s.open(resources.ID{Kind: resources.KindAgent, Name: stem(file)}, file); ok {
		parsed, ds := parseCached(s.cache, nil, src, resources.ParseAgent)
		a := *parsed
		d := s.define(resources.ID{Kind: resources.KindAgent, Name: a.Name}, &a, &a.Origin, ds)
		d.override, d.namePath = a.Override, []string{"agent", "name"}
	}
}

func (s *scanner) scanBinding(file string) {
	if src, ok := s.open(resources.ID{Kind: resources.KindTool, Name: stem(file)}, file); ok {
		parsed, ds := parseCached(s.cache, nil, src, resources.ParseBinding)
		b := *parsed
		d := s.define(resources.ID{Kind: resources.KindTool, Name: b.Name}, &b, &b.Origin, ds)
		d.override, d.namePath = b.Override, []string{"tool", "name"}
	}
}

func (s *scanner) scanSchedule(file string) {
	if src, ok := s.open(resources.ID{Kind: resources.KindSchedule, Name: stem(file)}, file); ok {
		parsed, ds := parseCached(s.cache, nil, src, resources.ParseSchedule)
		c := *parsed
		d := s.define(resources.ID{Kind: resources.KindSchedule, Name: c.Name}, &c, &c.Origin, ds)
		d.override, d.namePath = c.Override, []string{"schedule", "name"}
	}
}

func (s *scanner) scanCategory(dir string) {
	entries, isDir := s.listIfDir(resources.KindMCP, dir)
	if !isDir {
		return
	}
	category := path.Base(dir)
	s.categories = append(s.categories, Category{Name: category, Layer: layerOf(dir), Dir: dir})
	for _, entry := range entries {
		if path.Base(entry) != serverFile {
			s.scanServer(category, entry)
			continue
		}
		s.notLoaded(entry, "it is in no category", "move it to "+path.Join(path.Dir(dir), resources.DefaultCategory, category, serverFile))
	}
}

func (s *scanner) scanServer(category, dir string) {
	name := path.Base(dir)
	id := resources.ID{Kind: resources.KindMCP, Name: shortRef(category + "/" + name)}
	src, ok := s.open(id, path.Join(dir, serverFile))
	if !ok {
		return
	}
	parsed, ds := parseCached(s.cache, nil, src, func(src resources.Source) (*resources.Server, resources.Diagnostics) {
		return resources.ParseServer(src, category, name)
	})
	server := *parsed
	d := s.define(id, &server, &server.Origin, ds)
	d.override = server.Override

	switch src, err := s.source(path.Join(dir, lockFile)); {
	case err == nil:
		server.Lock, ds = parseCached(s.cache, nil, src, resources.ParseLock)
		d.diagnostics = slices.Concat(d.diagnostics, ds)
		d.include(src.File, server.Lock.Origin.Version)
	case !errors.Is(err, fs.ErrNotExist):
		d.diagnostics = append(d.diagnostics, unreadable(src.File, err))
		d.include(src.File, "")
	}
}

// shortRef drops the default category from a server reference.
func shortRef(ref string) string { return strings.TrimPrefix(ref, resources.DefaultCategory+"/") }

func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }
