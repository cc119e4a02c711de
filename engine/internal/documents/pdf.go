package documents

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strconv"
	"strings"

	"github.com/klippa-app/go-pdfium"
	pdfiumerrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// pdfReader is PDFium, the PDF library of Chrome, compiled to WebAssembly. There
// it can reach nothing but its own memory: no file, and no network.
type pdfReader struct{ pool pdfium.Pool }

// newPDFReader compiles PDFium, which takes seconds unless the folder cache holds the result.
// If cache is empty or cannot be used, it compiles without one.
func newPDFReader(cache string) (*pdfReader, error) {
	if cache == "" {
		return compilePDFium(wazero.NewCompilationCache())
	}
	compiled, err := wazero.NewCompilationCacheWithDir(cache)
	if err != nil {
		return newPDFReader("")
	}
	r, err := compilePDFium(compiled)
	if err != nil {
		return newPDFReader("")
	}
	return r, nil
}

func compilePDFium(cache wazero.CompilationCache) (*pdfReader, error) {
	const features = api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling
	runtimeConfig := wazero.NewRuntimeConfig().
		WithCoreFeatures(features).
		WithCompilationCache(cache).
		WithDebugInfoEnabled(false)
	pool, err := webassembly.Init(webassembly.Config{
		Context:       experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0)),
		MaxTotal:      1,
		RuntimeConfig: runtimeConfig,
		// An empty file system. By default, PDFium could read every file on the machine.
		FSConfig: wazero.NewFSConfig(),
		Stdout:   io.Discard,
		Stderr:   io.Discard,
	})
	return &pdfReader{pool}, err
}

func (r *pdfReader) read(out *markdown, data []byte) error {
	// Each file gets fresh memory, so that a bad one leaves nothing behind for the next.
	library, err := r.pool.GetInstanceWithContext(context.Background())
	if err != nil {
		return err
	}
	defer library.Close()
	opened, err := library.OpenDocument(&requests.OpenDocument{File: &data})
	if errors.Is(err, pdfiumerrors.ErrPassword) || errors.Is(err, pdfiumerrors.ErrSecurity) {
		return errEncrypted
	}
	if err != nil {
		return errors.New("it is cut short, or its structure is broken")
	}
	count, err := library.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return err
	}
	return readPages(out, library, opened.Document, count.PageCount)
}

func readPages(out *markdown, library pdfium.Pdfium, document references.FPDF_DOCUMENT, count int) error {
	// All pages are read first, because any of them may show how a word is spelled that another breaks in two.
	var pages []string
	scanned, broken, size := 0, 0, 0
	for i := range count {
		page := requests.Page{ByIndex: &requests.PageByIndex{Document: document, Index: i}}
		text, err := pageText(library, page)
		switch {
		case err != nil:
			broken++
		case strings.TrimSpace(clean(text)) == "" && !isBlank(library, page):
			scanned++
		}
		pages = append(pages, text)
		size += len(text)
		if size > maxTextBytes {
			return tooLarge("its text is", maxTextBytes)
		}
	}
	for i, text := range mendWords(pages) {
		out.part("page", strconv.Itoa(i+1))
		out.paragraph(text)
	}
	switch {
	case !out.hasText && broken > 0:
		return errors.New("its pages cannot be read")
	case !out.hasText && scanned > 0:
		return errScanned
	case broken > 0:
		out.warning = fmt.Sprintf("%d of its %d pages cannot be read", broken, count)
	case scanned > 0:
		out.warning = fmt.Sprintf("no text on %d of its %d pages: if they are scanned, run it through OCR", scanned, count)
	}
	return nil
}

// pageText does not use the library's GetPageText, which breaks a character beyond U+FFFF in two.
func pageText(library pdfium.Pdfium, page requests.Page) (string, error) {
	loaded, err := library.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return "", err
	}
	defer func() { _, _ = library.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage}) }()
	characters, err := library.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: loaded.TextPage})
	if err != nil || characters.Count <= 0 {
		return "", err
	}
	found, err := library.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: loaded.TextPage, Count: characters.Count})
	if err != nil {
		return "", err
	}
	return found.Text, nil
}

func isBlank(library pdfium.Pdfium, page requests.Page) bool {
	objects, err := library.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page})
	return err == nil && objects.Count == 0
}
