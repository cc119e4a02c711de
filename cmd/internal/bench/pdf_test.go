//go:build bench && linux

package bench

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

// BenchmarkPDF reads the PDFs in AGT_PDF_DIR, by processor time. The target for agt/pdftotext is 5.
// agt's time includes its start, its child's, and indexing the text.
func BenchmarkPDF(b *testing.B) {
	source := os.Getenv("AGT_PDF_DIR")
	if source == "" {
		b.Skip("set AGT_PDF_DIR to a folder of PDFs that have text")
	}
	all, err := filepath.Glob(filepath.Join(source, "*.pdf"))
	check(b, err)
	if len(all) == 0 {
		b.Fatalf("%s has no PDF", source)
	}
	project := newWorkspace(b)
	project.write(".ctx/config.toml", "[connectors.filesystem.pdfs]\nroot = \"pdfs\"\n")
	var smallest, largest string
	lengths := map[string]int{}
	for _, file := range all {
		_, text := project.processorTime("pdftotext", file, "-")
		lengths[file] = len(text)
		if smallest == "" || len(text) < lengths[smallest] {
			smallest = file
		}
		if len(text) > lengths[largest] {
			largest = file
		}
	}
	for _, c := range []struct {
		name  string
		files []string
	}{{"all", all}, {"longest", []string{largest}}, {"shortest", []string{smallest}}} {
		b.Run(c.name, func(b *testing.B) {
			// The home folder stays, so PDFium is compiled once, before any round that counts.
			racePDFs(workspace{b, project.dir, project.env}, c.files)
		})
	}
}

func racePDFs(w workspace, files []string) {
	check(w.b, os.RemoveAll(filepath.Join(w.dir, "pdfs")))
	for _, file := range files {
		data, err := os.ReadFile(file)
		check(w.b, err)
		w.write(filepath.Join("pdfs", filepath.Base(file)), string(data))
	}
	w.run(" 0 skipped", "agt", "sync", "--full")
	race(w.b, contestant{"agt", func() time.Duration {
		took, _ := w.processorTime("agt", "sync", "--full")
		return took
	}}, contestant{"pdftotext", func() (total time.Duration) {
		for _, file := range files {
			took, _ := w.processorTime("pdftotext", file, "-")
			total += took
		}
		return total
	}})
}
