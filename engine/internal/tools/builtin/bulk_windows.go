package builtin

import "github.com/agt/agt/resources"

// bulkReader reads the files of a search. The zero value is ready.
type bulkReader struct{}

func (bulkReader) read(w *workspace, file string) ([]byte, skipReason) {
	data, _, err := w.load(file, file)
	switch {
	case resources.CodeOf(err) == resources.CodeTooLarge:
		return nil, skippedLarge
	case err != nil:
		return nil, skippedUnreadable
	case startsBinary(data):
		return nil, skippedBinary
	}
	return data, ""
}

func (bulkReader) close() {}
