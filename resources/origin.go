package resources

import (
	"fmt"

	"github.com/agt/agt/resources/internal/tree"
)

// Origin says where a resource, or an entry of config.toml, was defined.
// Resources that differ only in their Origin behave the same.
type Origin struct {
	Layer Layer
	// File is the name shown to people: slash-separated and relative to the
	// project root in the project layer, absolute in the global one.
	File string
	// Version is a hash of what the definition says. Comments, layout and key order do not count.
	Version string
	// Shadows is the file whose definition this one replaces, if any.
	Shadows string

	id   ID
	doc  *document
	node *tree.Node
}

// At returns the position of the value at a key path, such as
// At("agent", "tools", "0"). If the file lacks that value, it is the position of the
// nearest table or list on the path. The path starts at the top of the file, except
// for a server or a named entry of config.toml, where it starts at that entry.
func (o Origin) At(path ...string) Position { return o.document().position(o.offset(path)) }

// Errorf returns an error about the value at a key path, as [Origin.At] takes it.
func (o Origin) Errorf(path []string, hint, format string, args ...any) Diagnostic {
	return o.diagnostic(SeverityError, path, hint, fmt.Sprintf(format, args...))
}

// Warnf is like [Origin.Errorf], for a warning.
func (o Origin) Warnf(path []string, hint, format string, args ...any) Diagnostic {
	return o.diagnostic(SeverityWarning, path, hint, fmt.Sprintf(format, args...))
}

// Parsed reports whether the TOML or JSON had a syntax that could be read.
func (o Origin) Parsed() bool { return o.doc == nil || o.node != nil }

// Equal reports whether the exported fields of two origins are equal.
func (o Origin) Equal(other Origin) bool {
	return o.Layer == other.Layer && o.File == other.File && o.Version == other.Version && o.Shadows == other.Shadows
}

func (o Origin) diagnostic(severity Severity, path []string, hint, message string) Diagnostic {
	d := o.document().diagnostic(severity, o.offset(path), hint, message)
	d.Resource = o.id
	return d
}

func (o Origin) document() *document {
	if o.doc == nil {
		return &document{file: o.File}
	}
	return o.doc
}

func (o Origin) offset(path []string) int {
	for end := len(path); end >= 0; end-- {
		if n := o.node.Get(path[:end]...); n != nil {
			return n.Start
		}
	}
	return 0
}
