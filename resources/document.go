package resources

import (
	"path"
	"strings"
	"unicode/utf8"
)

// MaxFileBytes is the size of the largest file that the parsers read.
const MaxFileBytes = 8 << 20

const (
	schemaVersion  = 1
	maxDiagnostics = 200  // for one file
	maxExcerpt     = 1000 // bytes of a line; a longer one is not shown
	maxMessage     = 2500 // bytes of a message or hint, which may quote the file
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
	start := strings.LastIndexByte(d.text[:offset], '\n') + 1
	line, _, _ := strings.Cut(d.text[start:], "\n")
	return d.diagnosticAt(severity, d.position(offset), line, hint, message)
}

func (d *document) diagnosticAt(severity Severity, at Position, line, hint, message string) Diagnostic {
	if len(line) > maxExcerpt || !utf8.ValidString(line) || strings.Contains(line, "\x00") {
		line = ""
	}
	return Diagnostic{Severity: severity, Position: at, Message: d.brief(message), Hint: d.brief(hint), Excerpt: d.mask(line)}
}

// brief masks a text and shortens it to maxMessage. It masks more than it keeps,
// so that a credential that crosses the cut is still recognized.
func (d *document) brief(text string) string {
	text = d.mask(text[:min(len(text), 8*maxMessage)])
	if len(text) > maxMessage {
		return strings.ToValidUTF8(text[:maxMessage], "") + "…"
	}
	return text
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
