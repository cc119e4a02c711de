package layering

import (
	"cmp"
	"slices"

	"github.com/agt/agt/resources"
)

// resolver turns definitions into a snapshot.
type resolver struct {
	*scanner
	snapshot *Snapshot
	// effective holds the definition in effect for each resource.
	effective map[resources.ID]*definition
	// chosen holds the same definitions, sorted by identity.
	chosen []*definition
	// owners says which resource each file belongs to. It is nil until ownerOf needs it.
	owners map[string]resources.ID
	// depths holds, for each settled agent, how many levels of delegation lie below it.
	depths map[*definition]int
	// unparsed holds the errors of config files that do not parse, so that what they define is unknown.
	unparsed resources.Diagnostics
	// badModels holds the errors of models whose provider is unknown.
	badModels map[string]resources.Diagnostic
	// known caches the names that suggest chooses from, and suggestions caches its results.
	known       map[string][]string
	suggestions map[string]string
}

func (s *scanner) resolve(catalog Catalog) *Snapshot { return s.resolveAll(catalog).snapshot }

// resolveAll returns the resolver with its finished snapshot.
func (s *scanner) resolveAll(catalog Catalog) *resolver {
	r := &resolver{
		scanner:     s,
		snapshot:    newSnapshot(s.project, catalog),
		effective:   make(map[resources.ID]*definition, len(s.definitions)),
		depths:      map[*definition]int{},
		badModels:   map[string]resources.Diagnostic{},
		known:       map[string][]string{},
		suggestions: map[string]string{},
	}
	r.mergeConfig()
	r.chosen = r.choose()
	r.admit(r.chosen)
	r.finish()
	return r
}

// admit checks the references of definitions, which are sorted, and puts the sound ones in the snapshot.
func (r *resolver) admit(chosen []*definition) {
	for _, d := range chosen {
		d.ownDiagnostics = len(d.diagnostics)
	}
	// Each kind refers only to those before it, so one pass settles all.
	steps := []func(*definition){
		r.admitLeaf,
		r.admitBinding,
		r.admitAgent,
		r.delegationStep(),
		r.admitSchedule,
		r.admitProfile,
		r.admitTest,
	}
	for _, step := range steps {
		for _, d := range chosen {
			step(d)
		}
	}
	for _, d := range chosen {
		d.Valid = !d.diagnostics.HasErrors()
		// Write only if it differs. After an edit the value is already right, and
		// other goroutines may be reading the same origin through earlier snapshots.
		if d.origin != nil && d.origin.Shadows != d.Shadows {
			d.origin.Shadows = d.Shadows
		}
	}
}

func newSnapshot(p Project, catalog Catalog) *Snapshot {
	s := &Snapshot{
		Project:         p,
		Agents:          map[string]*resources.Agent{},
		Profiles:        map[string]*resources.Profile{},
		Bindings:        map[string]*resources.Binding{},
		ScriptTools:     map[string]*resources.ScriptTool{},
		Schedules:       map[string]*resources.Schedule{},
		Tests:           map[string]*resources.Test{},
		Skills:          map[string]*resources.Skill{},
		Servers:         map[string]*resources.Server{},
		Layers:          map[string]*resources.LayerLock{},
		catalog:         catalog,
		lineage:         lineage{load: new(byte)},
		tools:           map[string]*Implementation{},
		implementations: map[string]*Implementation{},
		causes:          map[resources.ID]resources.Diagnostics{},
	}
	for i := range catalog.Implementations {
		impl := &catalog.Implementations[i]
		s.tools[impl.Tool] = impl
		s.implementations[impl.Name] = impl
	}
	delete(s.tools, "")
	delete(s.implementations, "")
	return s
}

func (r *resolver) finish() {
	s := r.snapshot
	s.positions = make(map[resources.ID]int, len(r.chosen))
	for i, d := range r.chosen {
		s.positions[d.ID] = i
	}
	r.indexUsers()
	r.listEntries()
	s.Missing = r.missing
	s.Categories = slices.SortedStableFunc(slices.Values(r.categories), func(a, b Category) int { return cmp.Compare(a.Name, b.Name) })
}

// indexUsers tells the snapshot what refers to each resource.
func (r *resolver) indexUsers() {
	users := make(map[resources.ID][]resources.ID, len(r.snapshot.users))
	for _, d := range r.chosen {
		for _, target := range d.uses {
			known := users[target]
			if len(known) == 0 || known[len(known)-1] != d.ID {
				users[target] = append(known, d.ID)
			}
		}
	}
	r.snapshot.users = users
}

// listEntries gives the snapshot its entries and diagnostics.
func (r *resolver) listEntries() {
	s := r.snapshot
	s.Entries = make([]Entry, len(r.chosen))
	all := slices.Clone(r.diagnostics)
	for i, d := range r.chosen {
		s.Entries[i] = d.Entry
		for _, problem := range d.diagnostics {
			problem.Resource = d.ID
			all = append(all, problem)
		}
	}
	s.setDiagnostics(all)
}
