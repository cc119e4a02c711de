package model2vec

import (
	"math"
	"testing"
)

func FuzzTokenizer(f *testing.F) {
	f.Add(wordPiece, "CÁTS$猫[CLS]")
	f.Add(unigram, "cat BIG  cat ☃s")
	f.Fuzz(func(t *testing.T, spec, text string) {
		p, err := prepare([]byte(spec))
		if err != nil {
			return
		}
		tokenizer, err := newTokenizer(p)
		if err != nil {
			return
		}
		ids, _ := tokenizer.encode(text)
		for _, id := range ids {
			if id < 0 || int(id) >= p.Size {
				t.Errorf("the id %d is not among the %d of the vocabulary", id, p.Size)
			}
		}
	})
}

func FuzzTensors(f *testing.F) {
	const infinity = 0x7c00
	weights := testTensor{"weights", "F16", []int{7}, []uint16{1, 2, 0x3c00, 0x4000, 5, 6, 7}}
	mapping := testTensor{"mapping", "I32", []int{7}, []int32{0, 1, 2, 3, 2, 1, 0}}
	f.Add(safetensors(table()))
	f.Add(safetensors(table(), weights, mapping))
	f.Add(safetensors(testTensor{"embeddings", "F16", []int{7, 1}, []uint16{0, 0, infinity, 0, 0, 0, 0}}))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, tensors string) {
		vectors, err := writeModel(t, dir, wordPiece, tensors).Embed(t.Context(), []string{"cats"})
		if err != nil {
			return
		}
		var squares float64
		for _, value := range vectors[0] {
			squares += float64(value * value)
		}
		hasLengthOne := math.Abs(squares-1) < 1e-3
		if !hasLengthOne && squares != 0 {
			t.Errorf("the vector is %v", vectors[0])
		}
	})
}
