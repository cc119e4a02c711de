package knowledge

import (
	"context"

	"github.com/agt/agt/engine/internal/documents"
	"github.com/agt/agt/index"
	"github.com/agt/agt/resources"
)

// extractor returns what reads a connector's documents, or nil if they are not to be read.
func (x *Indexes) extractor(connector *resources.Connector) index.Extractor {
	switch {
	case connector.TextOnly || x.Documents == nil:
		return nil
	case connector.Type == "script":
		return scriptTexts{x.Documents}
	}
	return x.Documents
}

// scriptTexts reads the bodies of a script's items. They reach agt as text, which a PDF or an
// Office file does not survive. But a script may well list "report.pdf" with the text
// that its service has extracted.
type scriptTexts struct{ index.Extractor }

func (s scriptTexts) Extract(ctx context.Context, name string, data []byte) (index.Extraction, error) {
	switch {
	case documents.IsBinary(name, data):
		return index.Extraction{Skip: "a script cannot return a PDF or an Office file: make its text the body"}, nil
	case documents.HasBinaryName(name):
		return index.Extraction{}, nil
	}
	return s.Extractor.Extract(ctx, name, data)
}
