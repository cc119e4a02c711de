package resources

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agt/agt/resources/internal/tree"
)

// parser reads one file and collects its problems.
type parser struct {
	doc   *document
	layer Layer
	json  bool
	// root is nil if the file could not be read at all.
	root *tree.Node
	// id is what the next diagnostics belong to.
	id     ID
	diags  Diagnostics
	errors int
	// astray holds the paths of the tables and keys that have been reported as misplaced
	// or mistyped, so that they are not also reported as missing.
	astray map[string]bool
}

func newParser(doc *document, layer Layer, isJSON bool) *parser {
	return &parser{doc: doc, layer: layer, json: isJSON, astray: map[string]bool{}}
}

func parseTOML(src Source) *parser { return parseWith(src, false) }
func parseJSON(src Source) *parser { return parseWith(src, true) }

func parseWith(src Source, isJSON bool) *parser {
	p := newParser(&document{file: src.File}, src.Layer, isJSON)
	if !p.readText(src.Data) {
		return p
	}
	p.readTree(tree.ParseJSON)
	if v := p.root.Member("schema_version"); v != nil && v.Kind == tree.Number {
		if n, _ := strconv.Atoi(v.Text); n > schemaVersion {
			p.errorf(v.Start, "upgrade agt", "schema_version %d is newer than this agt, which reads version %d", n, schemaVersion)
			p.root = nil
		}
	}
	return p
}

// readTree parses the document's text into root, or reports the syntax error.
// It uses readJSON if the file is JSON.
func (p *parser) readTree(readJSON func(string) (*tree.Node, error)) {
	read, prefix := tree.ParseTOML, "invalid TOML: "
	if p.json {
		read, prefix = readJSON, "invalid JSON: "
	}
	root, err := read(p.doc.text)
	if err != nil {
		p.syntaxError(prefix, err)
		return
	}
	p.root = root
}

// readText decodes a file into the document's text, and reports whether it could.
func (p *parser) readText(data []byte) bool {
	if len(data) > MaxFileBytes {
		p.errorf(0, "", "the file is larger than the limit of %d MiB", MaxFileBytes>>20)
		return false
	}
	text, err := decode(data)
	if err != nil {
		p.doc.text = text // the diagnostic points into it
		p.syntaxError("", err)
		return false
	}
	p.doc.text = strings.ReplaceAll(text, "\r\n", "\n")
	return true
}

func offsetOf(err error) int {
	if syntax, ok := errors.AsType[*tree.SyntaxError](err); ok {
		return syntax.Offset
	}
	return 0
}

func (p *parser) syntaxError(prefix string, err error) {
	offset := offsetOf(err)
	p.errorf(offset, p.syntaxHint(offset, err.Error()), "%s%v", prefix, err)
}

// syntaxHint names the common causes that a parser's message does not.
func (p *parser) syntaxHint(offset int, message string) string {
	rest := p.doc.text[offset:]
	r, _ := utf8.DecodeRuneInString(rest)
	switch {
	case strings.HasPrefix(rest, "<<<<<<<"):
		return "resolve the merge conflict"
	case strings.HasPrefix(rest, "```"):
		return "remove the Markdown fences around the text"
	case strings.ContainsRune("“”‘’", r):
		return `replace the curly quotes with straight ones (")`
	case r == '\u00a0' || r == '\u200b' || r == '\ufeff':
		return fmt.Sprintf("remove the invisible character %U here", r)
	case r == '\r':
		return "save the file with LF or CRLF line ends"
	case p.json:
		return ""
	case strings.Contains(message, "escape"):
		return `put text with backslashes in single quotes: 'C:\docs'`
	case strings.Contains(message, "start of value") || strings.Contains(message, "keyword"):
		return `text needs quotes, as in name = "value"`
	}
	return ""
}

func (p *parser) errorf(offset int, hint, format string, args ...any) {
	p.errors++
	// Past the limit, still report the first error of each resource in the file.
	if p.errors <= maxDiagnostics || p.diags[len(p.diags)-1].Resource != p.id {
		p.report(SeverityError, offset, hint, fmt.Sprintf(format, args...))
	}
}

func (p *parser) warnf(offset int, hint, format string, args ...any) {
	if len(p.diags) < maxDiagnostics {
		p.report(SeverityWarning, offset, hint, fmt.Sprintf(format, args...))
	}
}

func (p *parser) report(severity Severity, offset int, hint, message string) {
	d := p.doc.diagnostic(severity, offset, hint, message)
	d.Resource = p.id
	p.diags = append(p.diags, d)
}

// decode fills v from the parts of n that passed validation.
func (p *parser) decode(n *tree.Node, v any) {
	if n == nil || n.Rejected {
		return
	}
	if err := json.Unmarshal(n.JSON(), v); err != nil {
		p.errorf(n.Start, "", "%v", err)
	}
}

// origin returns the Origin of what n defines. Its Version is a hash of meaning,
// which is usually the parsed resource.
func (p *parser) origin(n *tree.Node, meaning any) Origin {
	return Origin{Layer: p.layer, File: p.doc.file, Version: version(meaning), id: p.id, doc: p.doc, node: n}
}

// finish ends the parsing of a file that holds one resource. If the file has errors,
// its version is a hash of its text, since the parsed resource is incomplete.
func (p *parser) finish(id ID, n *tree.Node, meaning any) (Origin, Diagnostics) {
	p.id = id
	for i := range p.diags {
		p.diags[i].Resource = id
	}
	if p.errors > 0 {
		meaning = p.doc.text
	}
	return p.origin(n, meaning), p.sorted()
}

func (p *parser) sorted() Diagnostics {
	slices.SortStableFunc(p.diags, func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return p.diags
}

func version(meaning any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(meaning) // all of it was decoded from JSON
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
