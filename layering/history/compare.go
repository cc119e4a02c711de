package history

import (
	"cmp"
	"slices"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// compare returns the changes between two states, sorted by kind and name.
// unchanged reports whether a file has the same content in both.
func compare(before, after []layering.Entry, unchanged func(file string) bool) []Change {
	c := comparison{
		configs:   slices.Concat(configFiles(before), configFiles(after)),
		unchanged: unchanged,
		changes:   []Change{},
	}
	// gone holds the earlier entries that have not been paired with a later one.
	gone := map[resources.ID]layering.Entry{}
	for _, entry := range before {
		gone[entry.ID] = entry
	}
	var unpaired []layering.Entry
	for _, now := range after {
		was, existed := gone[now.ID]
		if !existed {
			unpaired = append(unpaired, now)
			continue
		}
		delete(gone, now.ID)
		c.record(Modified, was, now)
	}
	for _, now := range unpaired {
		was, existed := c.pairByFile(now, before, gone)
		if !existed {
			c.record(Added, layering.Entry{}, now)
			continue
		}
		delete(gone, was.ID)
		c.record(Modified, was, now)
	}
	for _, was := range gone {
		// While a config file does not parse, we cannot tell whether it still defines a resource.
		if !isUnparsedConfig(was.File, after) {
			c.record(Deleted, was, layering.Entry{})
		}
	}
	slices.SortFunc(c.changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return c.changes
}

// comparison collects the changes that compare finds.
type comparison struct {
	// configs names the config files of both states. One such file can define several resources.
	configs   []string
	unchanged func(file string) bool
	changes   []Change
}

// pairByFile finds the earlier entry of a resource whose file no longer parses. Such a
// file cannot declare its name, so the resource is recognized by the file's path.
func (c *comparison) pairByFile(now layering.Entry, before []layering.Entry, gone map[resources.ID]layering.Entry) (layering.Entry, bool) {
	if now.Version != "" || slices.Contains(c.configs, now.File) {
		return layering.Entry{}, false
	}
	for _, was := range before {
		if was.File == now.File && gone[was.ID].File != "" {
			return was, true
		}
	}
	return layering.Entry{}, false
}

// record adds a change for a resource, unless nothing of it differs. what is Added,
// Modified or Deleted. The entry of a state that lacks the resource is zero.
func (c *comparison) record(what string, was, now layering.Entry) {
	change := Change{ID: cmp.Or(was.ID, now.ID), Change: what, File: cmp.Or(now.File, was.File)}
	change.files = c.ownChangedFiles(change.Kind, slices.Concat(was.Files, now.Files, now.Included))
	sameMeaning := what == Modified && was.Version == now.Version && !c.anyChanged(now.Unversioned())
	if len(change.files) == 0 {
		// A resource can also change through its table in a config file.
		tableChanged := !sameMeaning && change.Kind.Info().InConfig && c.anyChanged(c.configs)
		if !tableChanged {
			return
		}
	} else if !slices.Contains(change.files, change.File) {
		change.File = change.files[0]
	}
	change.Cosmetic = sameMeaning && now.Version != ""
	c.changes = append(c.changes, change)
}

// ownChangedFiles returns those of a resource's files that differ, once each.
// It leaves out a config file in which the resource is only one table.
func (c *comparison) ownChangedFiles(kind resources.Kind, files []string) []string {
	var changed []string
	for _, file := range files {
		own := ownsConfig(kind) || !slices.Contains(c.configs, file)
		if own && !slices.Contains(changed, file) && !c.unchanged(file) {
			changed = append(changed, file)
		}
	}
	return changed
}

func (c *comparison) anyChanged(files []string) bool {
	return slices.ContainsFunc(files, func(file string) bool { return !c.unchanged(file) })
}

// isUnparsedConfig reports whether file is a config file among the entries, and does not parse.
func isUnparsedConfig(file string, entries []layering.Entry) bool {
	return slices.ContainsFunc(entries, func(e layering.Entry) bool {
		return e.Kind == resources.KindConfig && e.Version == "" && e.File == file
	})
}

// ownsConfig reports whether a config file among a resource's files is wholly that resource's.
func ownsConfig(kind resources.Kind) bool {
	return kind == resources.KindConfig || kind == resources.KindLayer
}

func configFiles(entries []layering.Entry) (files []string) {
	for _, entry := range entries {
		if entry.Kind == resources.KindConfig {
			files = append(files, entry.File)
		}
	}
	return files
}
