// Package model2vec runs a Model2Vec embedding model in this process.
//
// Such a model is a tokenizer and one vector for each token. A text's vector is the
// mean of its tokens' vectors, scaled to length 1. So a query reads only a few rows of the model.
package model2vec

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sync"

	"github.com/agt/agt/resources"
)

const (
	tokenizerFile = "tokenizer.json"
	tensorsFile   = "model.safetensors"
	// nestedFolder is where Sentence Transformers may keep the two files.
	nestedFolder = "0_StaticEmbedding"

	// maxCachedValues bounds the rows that are kept in memory, at 64 MiB.
	maxCachedValues = 16 << 20
)

// Model embeds texts with the model in a folder. It reads nothing until it is
// used, and holds no file open between calls. It is safe for concurrent use.
type Model struct {
	Dir string
	// Dims, if set, keeps only the first dimensions, which carry the most information.
	Dims int
	// Prepared, if set, names a file that keeps the tokenizer in a form that is quick to load.
	Prepared string

	mu        sync.Mutex
	version   string
	tokenizer *tokenizer
	tensors   *tensors
	rows      map[int32][]float32
}

func (m *Model) path(name string) string {
	nested := filepath.Join(m.Dir, nestedFolder, name)
	if _, err := os.Stat(nested); err == nil {
		return nested
	}
	return filepath.Join(m.Dir, name)
}

// stamp changes whenever the model's files are written. It reads neither of them.
func (m *Model) stamp() (string, error) {
	var version string
	for _, name := range []string{tokenizerFile, tensorsFile} {
		info, err := os.Stat(m.path(name))
		if err != nil || !info.Mode().IsRegular() {
			return "", resources.CodeNotFound.Errorf("the embedding model's folder %s has no file %s", m.Dir, name).
				WithHint("set model under [embedding] to a folder with tokenizer.json and model.safetensors")
		}
		version += fmt.Sprintf("%d@%d ", info.Size(), info.ModTime().UnixNano())
	}
	return version, nil
}

// Embed returns a vector for each text: of length 1, or all zeros if the model knows none of its tokens.
func (m *Model) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	version, err := m.stamp()
	if err != nil {
		return nil, err
	}
	file, err := os.Open(m.path(tensorsFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if version != m.version {
		if err := m.load(file, version); err != nil {
			return nil, err
		}
	}
	vectors := make([][]float32, len(texts))
	for i, text := range texts {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		ids, err := m.tokenizer.encode(text)
		if err != nil {
			return nil, m.unusable(tokenizerFile, err)
		}
		vectors[i], err = m.pool(file, ids)
		if err != nil {
			return nil, m.unusable(tensorsFile, err)
		}
	}
	return vectors, nil
}

func (m *Model) load(file *os.File, version string) error {
	tokenizer, err := loadTokenizer(m.path(tokenizerFile), m.Prepared, m.Dir+" "+version)
	if err != nil {
		return m.unusable(tokenizerFile, err)
	}
	tensors, err := readTensors(file, tokenizer.Size)
	if err != nil {
		return m.unusable(tensorsFile, err)
	}
	if m.Dims > tensors.dims {
		return resources.CodeInvalid.Errorf("dims is %d, but the embedding model has only %d dimensions", m.Dims, tensors.dims).
			WithHint("remove dims from [embedding]")
	}
	if m.Dims > 0 {
		tensors.dims = m.Dims
	}
	m.version = version
	m.tokenizer = tokenizer
	m.tensors = tensors
	m.rows = map[int32][]float32{}
	return nil
}

func (m *Model) unusable(name string, why error) error { return unusable(m.path(name), why) }

func unusable(file string, why error) error {
	return resources.CodeInvalid.Errorf("cannot use %s: %v", file, why).
		WithHint("use a whole Model2Vec model, such as minishlab/potion-base-8M")
}

// pool returns the mean of the tokens' vectors, scaled to length 1. Scaling their sum gives the same result.
func (m *Model) pool(file *os.File, ids []int32) ([]float32, error) {
	sum := make([]float64, m.tensors.dims)
	for _, id := range ids {
		row, err := m.row(file, id)
		if err != nil {
			return nil, err
		}
		for i, value := range row {
			sum[i] += float64(value)
		}
	}
	var squares float64
	for _, value := range sum {
		squares += value * value
	}
	if math.IsNaN(squares) || math.IsInf(squares, 0) {
		return nil, errors.New("it is damaged: some of its values are not finite numbers")
	}
	unit := make([]float32, len(sum))
	if length := math.Sqrt(squares); length != 0 {
		for i, value := range sum {
			unit[i] = float32(value / length)
		}
	}
	return unit, nil
}

func (m *Model) row(file *os.File, id int32) ([]float32, error) {
	if row := m.rows[id]; row != nil {
		return row, nil
	}
	row, err := m.tensors.vector(file, id)
	if err != nil {
		return nil, err
	}
	if len(m.rows)*m.tensors.dims > maxCachedValues {
		clear(m.rows)
	}
	m.rows[id] = row
	return row, nil
}
