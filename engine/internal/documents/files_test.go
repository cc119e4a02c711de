package documents

import (
	"archive/zip"
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type parts = map[string]string

func zipOf(t *testing.T, content parts) []byte {
	t.Helper()
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for name, text := range content {
		w, err := archive.Create(name)
		if err == nil {
			_, err = w.Write([]byte(text))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

// linksTo writes a part's links. Each is "KIND TARGET", and their ids are r1, r2 and so on.
func linksTo(links ...string) string {
	text := `<?xml version="1.0"?><Relationships>`
	for i, link := range links {
		kind, target, _ := strings.Cut(link, " ")
		text += fmt.Sprintf(`<Relationship Id="r%d" Type="http://example.com/relationships/%s" Target="%s"/>`, i+1, kind, target)
	}
	return text + "</Relationships>"
}

func wordParts(body string) parts {
	return parts{
		"_rels/.rels":       linksTo("officeDocument word/document.xml"),
		"word/document.xml": `<w:document xmlns:w="w"><w:body>` + body + `</w:body></w:document>`,
	}
}

// pdfOf writes a PDF with a page for each stream of drawing commands. In its font, "~" stands for an emoji.
func pdfOf(trailer string, pages ...string) []byte {
	stream := func(text string) string { return fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(text), text) }
	objects := []string{
		"<</Type/Catalog/Pages 2 0 R>>", "",
		"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding/ToUnicode 4 0 R>>",
		stream("begincmap 2 beginbfchar <7E> <D83DDE00> <5E> <FB01> endbfchar endcmap"),
	}
	var kids string
	for _, page := range pages {
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>", len(objects)+2),
			stream(page))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Kids[%s]/Count %d>>", kids, len(pages))
	file, table := "%PDF-1.4\n", fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(file))
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(nil, "%s%strailer\n<</Size %d/Root 1 0 R%s>>\nstartxref\n%d\n%%%%EOF\n", file, table, len(objects)+1, trailer, len(file))
}

func pdfLines(lines ...string) string {
	return "BT /F 12 Tf 14 TL 72 700 Td (" + strings.Join(lines, ") Tj T* (") + ") Tj ET"
}

// wantText reads a file in this process.
func wantText(t *testing.T, name string, data []byte, want string) {
	t.Helper()
	got := new(reader).extract(name, data)
	if diff := cmp.Diff(strings.TrimPrefix(want, "\n"), got.Text); diff != "" || got.Skip != "" {
		t.Errorf("%s: skipped for %q, or its text differs:\n%s", name, got.Skip, diff)
	}
}
