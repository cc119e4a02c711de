// Package authority tells what agents and profiles can newly do, or no longer
// do, between two snapshots. It assumes a host that allows everything, and
// counts a change that it cannot rank as widening.
package authority

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/agt/agt/internal/gitignore"
	"github.com/agt/agt/layering"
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
	// programs holds the digests of the project files that each command line names.
	programs map[resources.ID]map[string]digest
	// rules holds the rules of .gitignore files, by file.
	rules map[string]gitignore.Rules
	// ignored holds, for each binding of a file tool, the git-ignored paths it names.
	ignored map[string][]string
}

// Of returns the state of a snapshot. It reads .gitignore files, and the files
// that commands name, from root, which stands for the project root and may be
// nil. The rules that count are those of its own .gitignore and of ignoreFiles.
func Of(snapshot *layering.Snapshot, root fs.FS, ignoreFiles ...string) *State {
	state := &State{snapshot: snapshot, programs: map[resources.ID]map[string]digest{}, rules: map[string]gitignore.Rules{}, ignored: map[string][]string{}}
	if root == nil {
		return state
	}
	for id, names := range programsOf(snapshot) {
		state.programs[id] = digests(root, names)
	}
	rules := ignoreRules{root, map[string]gitignore.Rules{}}
	for _, file := range append(ignoreFiles, ".gitignore") {
		state.rules[file] = rules.of(file)
	}
	for name, binding := range snapshot.Bindings {
		state.ignored[name] = rules.namedBy(binding)
	}
	return state
}

// Programs returns the words in a snapshot's command lines that could name
// project files, as such names.
func Programs(snapshot *layering.Snapshot) []string {
	files := slices.Concat(slices.Collect(maps.Values(programsOf(snapshot)))...)
	slices.Sort(files)
	return slices.Compact(files)
}

// Diff returns the changes from before to after, by agent, widenings first.
// The result is never nil.
func Diff(before, after *State) []Change {
	c := &comparison{before: before, after: after, changes: []Change{}}
	was, now := before.snapshot, after.snapshot
	for _, name := range keys(was.Agents, now.Agents) {
		c.subject = resources.ID{Kind: resources.KindAgent, Name: name}
		c.agent(was.Agents[name], now.Agents[name])
	}
	for _, name := range keys(was.Profiles, now.Profiles) {
		c.subject = resources.ID{Kind: resources.KindProfile, Name: name}
		c.profile(was.Profiles[name], now.Profiles[name])
	}
	for _, name := range keys(was.Schedules, now.Schedules) {
		c.schedule(was.Schedules[name], now.Schedules[name])
	}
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
