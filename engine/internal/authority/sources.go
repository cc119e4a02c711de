package authority

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// SourcesOf returns the sources that a tool's binding holds it to, or nil for all.
func SourcesOf(t layering.Tool) []string {
	if t.Binding == nil {
		return nil
	}
	if source := text(object(t.Binding.Config)["source"]); source != "" && t.Traits.ReadsSources {
		return []string{source}
	}
	return t.Binding.Restrictions.Sources
}

// reach is the part of the index that a subject can read.
type reach struct {
	all   bool
	named []string
}

func (h *holding) reach() reach {
	r := reach{all: h.readsIndex}
	for _, g := range h.grants {
		if g.level != denied && (g.Traits.ReadsSources || g.Script != nil || len(g.Needs) == 0) {
			named := SourcesOf(g.Tool)
			r.all = r.all || named == nil
			r.named = append(r.named, named...)
		}
	}
	return r
}

func (r reach) any() bool { return r.all || len(r.named) > 0 }

func (r reach) includes(source string) bool {
	return r.all || slices.Contains(r.named, source)
}

// sources compares the definitions of the sources that a subject reads on both sides.
func (c *comparison) sources(wasHolding, nowHolding *holding) {
	wasReach, nowReach := wasHolding.reach(), nowHolding.reach()
	if !wasReach.any() || !nowReach.any() {
		return
	}
	wasConfig, nowConfig := &c.before.snapshot.Config, &c.after.snapshot.Config
	for _, name := range keys(wasConfig.Connectors, nowConfig.Connectors) {
		switch was, now := wasConfig.Connectors[name], nowConfig.Connectors[name]; {
		case !wasReach.includes(name) || !nowReach.includes(name):
		case was == nil:
			c.widen(at(now.Origin), "can now read the source %s (%s)", name, location(now))
		case now == nil && slices.Contains(nowReach.named, name):
			c.widen(at(was.Origin), "now reads a different source %s: one %s", name, outside)
		case now == nil:
			c.narrow(at(was.Origin), "can no longer read the source %s", name)
		default:
			c.connector(name, was, now)
		}
	}
	c.embedding(wasConfig, nowConfig)
}

func location(connector *resources.Connector) string {
	switch {
	case connector.Script != nil:
		return "the script " + word(cmp.Or(connector.Script.File, connector.Script.Path))
	case connector.Type == "s3" && connector.Region != "":
		return connector.Address() + " in " + connector.Region
	case connector.Type == "s3":
		return connector.Address()
	}
	where := folder(connector.Root)
	if connector.URL != "" {
		where += " of " + connector.URL
	}
	if connector.Branch != "" {
		where += ", branch " + word(connector.Branch)
	}
	return where
}

func (c *comparison) connector(name string, was, now *resources.Connector) {
	table, through := at(now.Origin), "in the source "+name
	c.sourceLinks(was, now, through)
	switch {
	case now.Type == "s3" && location(was) != location(now):
		c.moved(!isPartOf(now, was), table.sub(bucketKey(was, now)), "now reads %s %s (was %s)", location(now), through, location(was))
	case was.URL != now.URL:
		c.widen(table.sub("url"), "now reads %s %s (was %s)", location(now), through, location(was))
	case was.Branch != now.Branch:
		c.widen(table.sub("branch"), "now reads %s %s (was %s)", location(now), through, location(was))
	case anywhere(was.IncludeGlobs) && anywhere(was.ExcludeGlobs):
		c.root(through, was.Root, now.Root, table.sub("root"))
	case !within(was.Root, now.Root) || !within(now.Root, was.Root):
		// Globs start at the root, so a deeper root can match other files.
		c.widen(table.sub("root"), "now reads %s %s (was %s)", location(now), through, location(was))
	}
	c.scope(scope{"any file", through, coversGlob}, orNil(was.IncludeGlobs), orNil(now.IncludeGlobs), table.sub("include_globs"))
	if exposed := uncovered(was.ExcludeGlobs, now.ExcludeGlobs, coversGlob); len(exposed) > 0 {
		c.widen(table.sub("exclude_globs"), "is no longer kept from %s %s", words(exposed), through)
	}
	if hidden := uncovered(now.ExcludeGlobs, was.ExcludeGlobs, coversGlob); len(hidden) > 0 {
		c.narrow(table.sub("exclude_globs").item(now.ExcludeGlobs, hidden[0]), "is now kept from %s %s", words(hidden), through)
	}
	if was.FollowSymlinks != now.FollowSymlinks {
		c.moved(now.FollowSymlinks, table.sub("follow_symlinks"), "%s read through symbolic links %s", can(now.FollowSymlinks), through)
	}
	if was.RespectGitignore != now.RespectGitignore {
		c.moved(!now.RespectGitignore, table.sub("respect_gitignore"), "%s read git-ignored files %s", can(!now.RespectGitignore), through)
	}
	if a, b := cmp.Or(was.MaxFileBytes, defaultFileBytes), cmp.Or(now.MaxFileBytes, defaultFileBytes); a != b {
		c.moved(b > a, table.sub("max_file_bytes"), "can now read files of up to %d bytes %s (was %d)", b, through, a)
	}
	c.sourceDocuments(was, now, through)
}

// sourceDocuments compares what two connectors read of documents such as PDFs.
func (c *comparison) sourceDocuments(was, now *resources.Connector, through string) {
	table := at(now.Origin)
	if was.TextOnly != now.TextOnly {
		c.moved(!now.TextOnly, table.sub("text_only"), "%s read PDF and Office files %s", can(!now.TextOnly), through)
	}
	// Documents have a default limit of their own, so theirs can rise while that of other files does not.
	a, b := cmp.Or(was.MaxFileBytes, defaultDocumentBytes), cmp.Or(now.MaxFileBytes, defaultDocumentBytes)
	if b > a && now.MaxFileBytes == 0 && !now.TextOnly {
		c.widen(table.sub("max_file_bytes"), "can now read documents of up to %d bytes %s (was %d)", b, through, a)
	}
}

// The sizes of the largest file, and of the largest document, that a connector reads by default.
const (
	defaultFileBytes     = 2 << 20
	defaultDocumentBytes = 64 << 20
)

// anywhere reports whether globs match the same files whatever the root is.
func anywhere(globs []string) bool {
	return !slices.ContainsFunc(globs, func(glob string) bool { return !strings.HasPrefix(glob, "**") })
}

func orNil(list []string) []string {
	if len(list) == 0 {
		return nil
	}
	return list
}

func (c *comparison) embedding(wasConfig, nowConfig *resources.Config) {
	embedder := func(e resources.Embedding) endpoint {
		if e.Provider == "" || e.Provider == "disabled" || e.Provider == "local" {
			return endpoint{} // The text goes nowhere.
		}
		return provider(e.Provider, e.BaseURL, e.APIKeyEnv, place{})
	}
	was, now := embedder(wasConfig.Embedding), embedder(nowConfig.Embedding)
	key := differingKey(was, now)
	if key == "" {
		if wasName, nowName := wasConfig.Embedding.Model, nowConfig.Embedding.Model; now.description != "" && wasName != nowName {
			_, where := nowConfig.At("embedding", "model")
			c.report(Widened, where, "now sends its searches and the text of its sources to the model %q (was %q)", nowName, wasName)
		}
		return
	}
	layer, where := nowConfig.At("embedding", key)
	if layer == "" {
		_, where = wasConfig.At("embedding", key)
	}
	direction, what := destination("its searches and the text of its sources", was, now)
	c.report(direction, where, "%s", what)
}

// destination describes a move from one endpoint to a different one.
func destination(what string, was, now endpoint) (Direction, string) {
	switch {
	case now.description == "":
		return Narrowed, fmt.Sprintf("no longer sends %s to %s", what, was.description)
	case was.description == "":
		return Widened, fmt.Sprintf("now sends %s to %s", what, now.description)
	}
	return Widened, fmt.Sprintf("now sends %s to %s (was %s)", what, now.description, was.description)
}
