package builtin

import (
	"context"

	"github.com/agt/agt/engine/internal/documents"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

// loadReadable returns a file's content and its text. For a PDF or an Office file that is the extracted text.
func (w *workspace) loadReadable(ctx context.Context, name, file string) (data []byte, text string, err error) {
	if w.host.Documents == nil || !documents.HasBinaryName(file) {
		return w.loadText(name, file)
	}
	data, _, err = w.loadUpTo(name, file, documents.MaxFileBytes)
	if err != nil {
		return nil, "", err
	}
	if !documents.IsBinary(file, data) {
		return w.loadText(name, file)
	}
	found, err := w.host.Documents.Extract(ctx, file, data)
	switch {
	case ctx.Err() != nil:
		return nil, "", ctx.Err()
	case err != nil:
		return nil, "", resources.CodeFailed.Errorf("%q cannot be read: %v", name, err)
	case found.Skip != "":
		return nil, "", resources.CodeInvalid.Errorf("%q cannot be read: %s", name, found.Skip)
	}
	return data, found.Text, nil
}

// sightOfPage is what a caller knows of a file from one page. Of a document it has seen only the text, not the file.
func sightOfPage(file string, data []byte, asked lineRange, p page) []tool.Sight {
	if documents.IsBinary(file, data) {
		return nil
	}
	sight := sightOf(file, data, p.StartLine, p.EndLine)
	sight.FirstColumn = int(asked.StartColumn)
	if p.NextColumn > 0 {
		sight.LastLine--
		sight.NextColumn = p.NextColumn
	}
	return []tool.Sight{sight}
}
