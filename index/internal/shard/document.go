package shard

import (
	"github.com/blevesearch/bleve/v2/document"
	index "github.com/blevesearch/bleve_index_api"
)

// ticket is a bleve document that becomes the next one of a queue when its turn comes.
// Bleve takes up a batch in random order, but neighbouring chunks share most of their stems,
// and are indexed much faster one after another. Only speed depends on this.
type ticket struct {
	*document.Document
	queue *[]*document.Document
}

// AddIDField is bleve's first step with each document of a batch.
func (t *ticket) AddIDField() {
	t.Document, *t.queue = (*t.queue)[0], (*t.queue)[1:]
	t.Document.AddIDField()
}

// field is a bleve field that is already analysed, and is indexed but not stored.
type field struct {
	length int
	terms  index.TokenFrequencies
}

func (f *field) Name() string                                     { return fieldName }
func (f *field) AnalyzedLength() int                              { return 1 }
func (f *field) AnalyzedTokenFrequencies() index.TokenFrequencies { return f.terms }
func (*field) Options() index.FieldIndexingOptions                { return index.IndexField }
func (*field) Analyze()                                           {}
func (*field) Value() []byte                                      { return nil }
func (*field) ArrayPositions() []uint64                           { return nil }
func (*field) EncodedFieldType() byte                             { return 't' }
func (*field) NumPlainTextBytes() uint64                          { return 0 }
func (*field) Size() int                                          { return 0 }
