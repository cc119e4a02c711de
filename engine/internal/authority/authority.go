// Package authority tells what agents and profiles can newly do, or no longer
// do, between two snapshots. It assumes a host that allows everything, and
// counts a change that it cannot rank as widening.
package authority

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/layering/gitignore"
	"github.com/agt/agt/resources"
)

// Direction says which way authority moved.
type Direction string

// The directions.
const (
	Widened  Direction = "widened"
	Narrowed Direction = "narrowed"
)

// Change is one difference in authority.
type Change struct {
	// Agent names an agent or, if Kind says so, a profile.
	// With Kind "config" it is "serve", for the clients of `agt serve`.
	Agent     string         `json:"agent"`
	Kind      resources.Kind `json:"kind"`
	Direction Direction      `json:"direction"`
	// What is a sentence whose subject is Agent.
	What string `json:"what"`
	// File and Line are on the later side, unless the cause is gone from there.
	File string `json:"file"`
	Line int    `json:"line"`
}

// State is one side of a comparison.
type State struct {
	snapshot *layering.Snapshot
	paths
	found
}

// paths holds the places in the project that a snapshot names.
type paths struct {
	// words holds the project paths that each command line may name.
	words map[resources.ID][]string
	// allWords holds each of those once, and named adds those of bindings and sources.
	allWords, named []string
	// fileTools holds the bindings of file tools that spell out a path.
	fileTools []*resources.Binding
}

// found is what was read at those paths.
type found struct {
	// programs holds the digests of the files that command lines name.
	programs map[string]digest
	// rules holds the rules of .gitignore files, by file.
	rules map[string]gitignore.Rules
	// ignored holds, for each binding of a file tool, the git-ignored paths it names.
	ignored map[string][]string
	// links holds where a path leads, if a symbolic link makes that another place.
	links map[string]string
}

// Of returns the state of a snapshot. It reads .gitignore files, and the files
// that commands name, from root, which stands for the project root and may be
// nil. changed lists the files that differ between the two sides: the .gitignore
// files and symbolic links among them count too.
func Of(snapshot *layering.Snapshot, root fs.FS, changed ...string) *State {
	state := &State{snapshot: snapshot}
	state.words = ProgramsByResource(snapshot)
	state.allWords = distinct(slices.Collect(maps.Values(state.words))...)
	state.named = distinct(state.allWords, namedPaths(snapshot))
	for name, binding := range snapshot.Bindings {
		if len(fileToolPaths(snapshot, name)) > 0 {
			state.fileTools = append(state.fileTools, binding)
		}
	}
	state.read(root, changed)
	return state
}

// fileToolPaths returns the paths that a binding spells out, if it is one of a file tool.
func fileToolPaths(snapshot *layering.Snapshot, name string) []string {
	t, _ := snapshot.Tool(name)
	if t.Binding == nil || !t.Traits.UsesFiles() {
		return nil
	}
	return slices.DeleteFunc(spelledOut(t.Binding), func(name string) bool { return name == "" })
}

// read looks at the state's paths in root, which may be nil.
func (s *State) read(root fs.FS, changed []string) {
	s.found = found{rules: map[string]gitignore.Rules{}, ignored: map[string][]string{}, links: map[string]string{}}
	if root == nil {
		return
	}
	s.programs = digests(root, s.allWords)
	rules := ignoreRules{root, map[string]gitignore.Rules{}}
	s.rules[".gitignore"] = rules.of(".gitignore")
	for _, file := range changed {
		if path.Base(file) == ".gitignore" {
			s.rules[file] = rules.of(file)
		}
	}
	s.readLinks(root, s.named)
	if followsLinks(s.snapshot) {
		s.readLinks(root, changed)
	}
	for _, binding := range s.fileTools {
		s.ignored[binding.Name] = rules.namedBy(binding)
	}
}

// Programs returns the project files that the words of a snapshot's command lines could name.
func Programs(snapshot *layering.Snapshot) []string {
	return distinct(slices.Collect(maps.Values(ProgramsByResource(snapshot)))...)
}

// distinct returns each name in the lists once, sorted.
func distinct(lists ...[]string) []string {
	names := slices.Concat(lists...)
	slices.Sort(names)
	return slices.Compact(names)
}

// Diff returns the changes from before to after, by agent, widenings first.
// The result is never nil.
func Diff(before, after *State) []Change {
	return (&comparison{before: before, after: after}).all()
}

// OfEdit is Diff for one edit through agt. An edit may move an agent to another
// of the models that are configured at the same address: that is not reported.
func OfEdit(before, after *layering.Snapshot) []Change {
	return (&comparison{before: Of(before, nil), after: Of(after, nil), anyAlias: true}).all()
}

func (c *comparison) all() []Change {
	c.changes = []Change{}
	was, now := c.before.snapshot, c.after.snapshot
	for _, name := range keys(was.Agents, now.Agents) {
		c.resource(resources.ID{Kind: resources.KindAgent, Name: name})
	}
	for _, name := range keys(was.Profiles, now.Profiles) {
		c.resource(resources.ID{Kind: resources.KindProfile, Name: name})
	}
	for _, name := range keys(was.Schedules, now.Schedules) {
		c.resource(resources.ID{Kind: resources.KindSchedule, Name: name})
	}
	c.served()
	c.synced()
	return c.sorted()
}

// resource compares an agent, a profile or a schedule. Other kinds count through these.
func (c *comparison) resource(id resources.ID) {
	was, now := c.before.snapshot, c.after.snapshot
	c.subject = id
	switch id.Kind {
	case resources.KindAgent:
		c.agent(was.Agents[id.Name], now.Agents[id.Name])
	case resources.KindProfile:
		c.profile(was.Profiles[id.Name], now.Profiles[id.Name])
	case resources.KindSchedule:
		c.schedule(was.Schedules[id.Name], now.Schedules[id.Name])
	}
}

func (c *comparison) sorted() []Change {
	slices.SortStableFunc(c.changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Agent, b.Agent), cmp.Compare(b.Direction, a.Direction))
	})
	return c.changes
}

// comparison collects the changes of one subject after another.
type comparison struct {
	before, after *State
	subject       resources.ID
	changes       []Change
	// through names the chain of the subject's delegates that is being compared, if any.
	through []string
	// anyAlias leaves out a change of model name that comes only from the choice of alias.
	anyAlias bool
}

// place is a key in a file. Its line is looked up only if it is reported.
type place struct {
	origin resources.Origin
	path   []string
}

func at(origin resources.Origin, path ...string) place { return place{origin, path} }

func (p place) sub(path ...string) place { return place{p.origin, slices.Concat(p.path, path)} }

func (c *comparison) widen(where place, format string, args ...any) {
	c.report(Widened, where.origin.At(where.path...), format, args...)
}

func (c *comparison) narrow(where place, format string, args ...any) {
	c.report(Narrowed, where.origin.At(where.path...), format, args...)
}

// moved reports a change that has a rank.
func (c *comparison) moved(wider bool, where place, format string, args ...any) {
	if wider {
		c.widen(where, format, args...)
	} else {
		c.narrow(where, format, args...)
	}
}

func (c *comparison) report(direction Direction, where resources.Position, format string, args ...any) {
	change := Change{
		Agent: c.subject.Name, Kind: c.subject.Kind, Direction: direction,
		What: resources.Mask(fmt.Sprintf(format, args...)), File: where.File, Line: where.Line,
	}
	if len(c.through) > 0 {
		change.What += ", by delegating to " + strings.Join(c.through, " and on to ")
	}
	// Two tools can lead to one script.
	for _, earlier := range slices.Backward(c.changes) {
		if earlier == change {
			return
		}
		if earlier.Agent != change.Agent {
			break
		}
	}
	c.changes = append(c.changes, change)
}

// keys returns the keys of both maps, sorted.
func keys[V any](a, b map[string]V) []string {
	all := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(all)
	return slices.Compact(all)
}
