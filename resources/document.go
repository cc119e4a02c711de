package resources

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agt/agt/resources/internal/tree"
)

// MaxFileBytes is the size of the largest file that the parsers read.
const MaxFileBytes = 8 << 20

const (
	schemaVersion  = 1
	maxDiagnostics = 200 // for one file
	maxExcerpt     = 1000
)

// Source is a file to parse.
type Source struct {
	// File is in the form of [Origin.File].
	File  string
	Layer Layer
	Data  []byte
}

// stem returns the file's name without folder and extension.
func (src Source) stem() string {
	return strings.TrimSuffix(path.Base(src.File), path.Ext(src.File))
}

// document is a file's text, kept so that later problems can point into it.
type document struct {
	file, text string
	// secrets holds the literal credentials that were found in the file.
	secrets []string
}

func (d *document) position(offset int) Position {
	before := d.text[:offset]
	return Position{
		File:   d.file,
		Line:   1 + strings.Count(before, "\n"),
		Column: 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]),
	}
}

func (d *document) diagnostic(severity Severity, offset int, hint, message string) Diagnostic {
	line, _, _ := strings.Cut(d.text[strings.LastIndexByte(d.text[:offset], '\n')+1:], "\n")
	if len(line) > maxExcerpt || !utf8.ValidString(line) || strings.Contains(line, "\x00") {
		line = ""
	}
	return Diagnostic{Severity: severity, Position: d.position(offset), Message: d.mask(message), Hint: d.mask(hint), Excerpt: d.mask(line)}
}

func (d *document) mask(text string) string {
	text = Mask(text)
	for _, secret := range d.secrets {
		if len(secret) >= 8 { // a shorter one may well be a common word
			text = strings.ReplaceAll(text, secret, masked)
		} else {
			text = strings.ReplaceAll(text, `"`+secret+`"`, `"`+masked+`"`)
		}
	}
	return text
}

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
}

func parseTOML(src Source) *parser { return parseWith(src, false) }
func parseJSON(src Source) *parser { return parseWith(src, true) }

func parseWith(src Source, isJSON bool) *parser {
	p := &parser{doc: &document{file: src.File}, layer: src.Layer, json: isJSON}
	if len(src.Data) > MaxFileBytes {
		p.errorf(0, "", "the file is larger than the limit of %d MiB", MaxFileBytes>>20)
		return p
	}
	text, err := decode(src.Data)
	if p.doc.text = text; err != nil {
		p.syntaxError("", err)
		return p
	}
	p.doc.text = strings.ReplaceAll(text, "\r\n", "\n")
	read, format := tree.ParseTOML, "invalid TOML: "
	if isJSON {
		read, format = tree.ParseJSON, "invalid JSON: "
	}
	if p.root, err = read(p.doc.text); err != nil {
		p.syntaxError(format, err)
	}
	if v := p.root.Member("schema_version"); v != nil && v.Kind == tree.Number {
		if n, _ := strconv.Atoi(v.Text); n > schemaVersion {
			p.errorf(v.Start, "upgrade agt", "schema_version %d is newer than this agt, which reads version %d", n, schemaVersion)
			p.root = nil
		}
	}
	return p
}

func (p *parser) syntaxError(prefix string, err error) {
	offset := 0
	if syntax, ok := errors.AsType[*tree.SyntaxError](err); ok {
		offset = syntax.Offset
	}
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
	// Even past the limit, each resource of the file says why it is broken.
	if p.errors++; p.errors <= maxDiagnostics || p.diags[len(p.diags)-1].Resource != p.id {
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

// origin returns the Origin of what n defines.
func (p *parser) origin(n *tree.Node, meaning any) Origin {
	return Origin{Layer: p.layer, File: p.doc.file, Version: version(meaning), id: p.id, doc: p.doc, node: n}
}

// finish ends the parsing of a file that holds one resource. A broken file has
// no meaning, so its version follows its text.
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
