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
	// ownDiagnostics is how many of those it had before its references were checked.
	ownDiagnostics int
	// uses names the resources that it refers to.
	uses []resources.ID
	// quoted says that another resource's diagnostic cites a position in this one, without
	// depending on it. An edit could move that position, so it takes a whole load.
	quoted bool
}

// scanner parses the files of every layer, without relating them to each other.
type scanner struct {
	project Project
	tree    tree
	cache   *cache
	// shared is set by [Project.LoadShared]. A reference to something undefined is then no error.
	shared bool

	// read holds the content of each file that was read.
	read map[string][]byte
	// listings holds the files in each folder of resources.
	listings map[string][]string
	// premises holds the checks that [Loader.LoadEdited] makes before it builds on this load.
	premises map[premise]func() bool

	configs     []configFile
	definitions []*definition
	categories  []Category
	// scripts holds the Lua files that config tables name.
	scripts map[string]bool
	missing []string
	// unlisted holds the errors of resource folders that could not be listed,
	// by the kind of resource they might hold. It leaves out the global layer's.
	unlisted map[resources.Kind]resources.Diagnostic
	// unvouched holds the error of each shared layer's file that does not match the layer's lock.
	unvouched   map[string]resources.Diagnostic
	diagnostics resources.Diagnostics
}

func (p Project) newScanner(t tree, c *cache) *scanner {
	return &scanner{
		project: p, tree: t, cache: c,
		read:      map[string][]byte{},
		listings:  map[string][]string{},
		premises:  map[premise]func() bool{},
		scripts:   map[string]bool{},
		unlisted:  map[resources.Kind]resources.Diagnostic{},
		unvouched: map[string]resources.Diagnostic{},
	}
}

func (p Project) scan(t tree, c *cache) *scanner {
	s := p.newScanner(t, c)
	if p.UseGlobal {
		s.scanLayer(resources.LayerGlobal)
	}
	s.scanSharedLayers()
	s.scanLayer(resources.LayerProject)
	s.scanClientSkills()
	for _, d := range s.definitions {
		p.expandLayerVariable(d)
	}
	return s
}

func (s *scanner) scanLayer(layer resources.Layer) {
	s.scanConfigs(layer)
	s.warnMisplaced(layer)
	for _, dir := range s.project.resourceDirs(layer) {
		if dir != sharedDir {
			s.scanFolder(dir)
		}
	}
}

// scanFolder defines the resources in one of a layer's folders, such as agents/.
func (s *scanner) scanFolder(dir string) {
	kinds := resources.KindsIn(path.Base(dir))
	entries := s.list(kinds[0].Kind, dir)
	if kinds[0].Pattern == "*.toml" && !s.project.Explicit {
		s.warnMisnamed(dir, entries)
	}
	for _, entry := range entries {
		for _, kind := range kinds {
			first, _, _ := strings.Cut(kind.Pattern, "/")
			if matches, _ := path.Match(first, path.Base(entry)); matches {
				s.scanEntry(kind.Kind, entry)
			}
		}
	}
}

// scanEntry parses a file or folder that matches the start of a kind's pattern.
func (s *scanner) scanEntry(kind resources.Kind, entry string) {
	switch kind {
	case resources.KindAgent:
		scanTOML(s, kind, entry, resources.ParseAgent, func(a *resources.Agent) head { return head{a.Name, a.Override, &a.Origin} })
	case resources.KindTool:
		scanTOML(s, kind, entry, resources.ParseBinding, func(b *resources.Binding) head { return head{b.Name, b.Override, &b.Origin} })
	case resources.KindSchedule:
		scanTOML(s, kind, entry, resources.ParseSchedule, func(c *resources.Schedule) head { return head{c.Name, c.Override, &c.Origin} })
	case resources.KindTest:
		s.scanTest(entry)
	case resources.KindSkill:
		s.scanOwnSkill(entry)
	case resources.KindProfile:
		s.scanLoneProfile(entry)
	case resources.KindMCP:
		s.scanCategory(entry)
	}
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
		if layerOf(dir) != resources.LayerGlobal {
			s.unlisted[kind] = d
		}
	}
	for _, name := range names {
		if !ignored(name) {
			files = append(files, path.Join(dir, name))
		}
	}
	s.listings[dir] = files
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

// head holds the fields that every resource in a TOML file has.
type head struct {
	name     string
	override bool
	origin   *resources.Origin
}

type parser[T any] func(resources.Source) (T, resources.Diagnostics)

// scanTOML defines the resource of a file whose main table is named after its kind.
// It returns nil if the file cannot be read.
func scanTOML[T any](s *scanner, kind resources.Kind, file string, parse parser[*T], headOf func(*T) head) *definition {
	src, ok := s.open(resources.ID{Kind: kind, Name: stem(file)}, file)
	if !ok {
		return nil
	}
	parsed, ds := parseCached(s.cache, nil, src, parse)
	value := *parsed
	h := headOf(&value)
	d := s.define(resources.ID{Kind: kind, Name: h.name}, &value, h.origin, ds)
	d.override = h.override
	d.namePath = []string{string(kind), "name"}
	return d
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

	src, err := s.source(path.Join(dir, lockFile))
	switch {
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
