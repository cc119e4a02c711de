// Package documents finds the text of PDF, Word, PowerPoint, Excel, HTML and
// Jupyter files, and writes it as Markdown.
//
// An [Extractor] does that in a child process with limits on time and memory,
// so no file can stall or end the program that asked.
package documents

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/agt/agt/index"
)

const (
	// MaxFileBytes is the default limit on a document's size. Most of a large one is pictures.
	MaxFileBytes = 64 << 20
	// maxHTMLBytes is the same limit as for plain text files. A larger page is seldom written for people to read.
	maxHTMLBytes = 2 << 20
	// maxTextBytes bounds the text of one document.
	maxTextBytes = 16 << 20
	// maxUnpackedBytes bounds what is unpacked from one Office file.
	maxUnpackedBytes = 256 << 20
	// maxHeap bounds the child's memory.
	maxHeap = 1 << 30
)

type format int

const (
	notADocument format = iota
	pdf
	word
	powerPoint
	excel
	webPage
	notebook
)

func formatOf(name string) format {
	switch strings.ToLower(path.Ext(name)) {
	case ".pdf":
		return pdf
	case ".docx", ".docm":
		return word
	case ".pptx", ".pptm":
		return powerPoint
	case ".xlsx", ".xlsm":
		return excel
	case ".html", ".htm", ".xhtml":
		return webPage
	case ".ipynb":
		return notebook
	}
	return notADocument
}

// HasBinaryName reports whether a file is named like a PDF or an Office file.
func HasBinaryName(name string) bool {
	f := formatOf(name)
	return f == pdf || f == word || f == powerPoint || f == excel
}

// IsBinary reports whether a file is a PDF or an Office file, and not a text that is
// named like one. A PDF may be all ASCII, and still cannot be changed as text.
func IsBinary(name string, data []byte) bool {
	return HasBinaryName(name) && (hasPDFHeader(data) || !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0)
}

// hasPDFHeader searches the start of a file, because some programs write other bytes before the header.
func hasPDFHeader(data []byte) bool {
	return bytes.Contains(data[:min(len(data), 2048)], []byte("%PDF-"))
}

// refusal is a reason to skip a file, in words for the user. Any other error from a reader is reported as damage.
type refusal string

func (r refusal) Error() string { return string(r) }

const (
	errEncrypted refusal = "encrypted: save a copy without a password"
	errScanned   refusal = "no text, probably scanned: run it through OCR"
	errEmpty     refusal = "it has no text"
)

func tooLarge(what string, limit int) refusal {
	return refusal(fmt.Sprintf("too large: %s more than %d MiB", what, limit>>20))
}

// errSourceCode says that a file is not a document, and should be indexed as the text that it is.
var errSourceCode = errors.New("source code")

// reader reads documents in this process, with no limit on time or memory.
type reader struct{ pdf *pdfReader }

func (r *reader) extract(name string, data []byte) index.Extraction {
	var out markdown
	err := r.read(&out, name, data)
	if err == nil {
		err = out.err
	}
	if err == nil && !out.hasText {
		err = errEmpty
	}
	reason, refused := errors.AsType[refusal](err)
	switch {
	case errors.Is(err, errSourceCode):
		return index.Extraction{}
	case refused:
		return index.Extraction{Skip: string(reason)}
	case err != nil:
		return damaged(err.Error())
	}
	return index.Extraction{Text: out.String(), Warning: out.warning}
}

func damaged(how string) index.Extraction {
	return index.Extraction{Skip: fmt.Sprintf("damaged: %.200s", oneLine(how))}
}

func (r *reader) read(out *markdown, name string, data []byte) error {
	switch formatOf(name) {
	case pdf:
		return r.pdf.read(out, data)
	case word:
		return readOffice(out, data, readWord)
	case powerPoint:
		return readOffice(out, data, readSlides)
	case excel:
		return readOffice(out, data, readWorkbook)
	case webPage:
		return readHTML(out, data)
	case notebook:
		return readNotebook(out, data)
	}
	return errSourceCode
}

// refuseAtAGlance finds the reasons to skip a file that need no child process.
func refuseAtAGlance(name string, data []byte) (reason string) {
	switch {
	case formatOf(name) == webPage:
		return ""
	case len(data) == 0:
		return "the file is empty"
	case bytes.HasPrefix(data, []byte("version https://git-lfs.")):
		return "a Git LFS pointer, not the document itself"
	case strings.HasPrefix(path.Base(name), "~$"):
		return "the lock file of a document that is open in Office"
	case formatOf(name) == pdf && !hasPDFHeader(data):
		return "damaged: it is not a PDF file"
	}
	return ""
}
