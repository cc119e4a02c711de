package model2vec

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
)

const (
	maxHeaderBytes = 1 << 20
	maxDims        = 1 << 16
)

// tensors says where a model's numbers are in its safetensors file. That file is the
// length of a JSON header in 8 bytes, the header, and then the tensors' bytes.
type tensors struct {
	Embeddings *tensor `json:"embeddings"`
	// Renamed is Embeddings as Sentence Transformers names it.
	Renamed *tensor `json:"embedding.weight"`
	// Weights, if there are any, scale each token's vector.
	Weights *tensor `json:"weights"`
	// Mapping, if tokens share vectors, gives each token's row of Embeddings.
	Mapping *tensor `json:"mapping"`

	// dims is how many values of a row are used.
	dims int
}

type tensor struct {
	Type    string   `json:"dtype"`
	Shape   []int64  `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`

	// start is where its values begin in the file.
	start int64
	format
}

// format is a type of number.
type format struct {
	width  int64
	decode func([]byte) float64
}

func formatOf(name string) (format, bool) {
	order := binary.LittleEndian
	f, ok := map[string]format{
		"F64": {8, func(b []byte) float64 { return math.Float64frombits(order.Uint64(b)) }},
		"F32": {4, func(b []byte) float64 { return float64(math.Float32frombits(order.Uint32(b))) }},
		"F16": {2, func(b []byte) float64 { return fromHalf(order.Uint16(b)) }},
		"I64": {8, func(b []byte) float64 { return float64(int64(order.Uint64(b))) }},
		"I32": {4, func(b []byte) float64 { return float64(int32(order.Uint32(b))) }},
		// Quantized values all share one scale. It can be ignored, since vectors are scaled to length 1.
		"I8": {1, func(b []byte) float64 { return float64(int8(b[0])) }},
	}[name]
	return f, ok
}

// fromHalf decodes an IEEE 754 number of 16 bits.
func fromHalf(bits uint16) float64 {
	exponent := int(bits >> 10 & 0x1f)
	fraction := float64(bits & 0x3ff)
	value := math.Ldexp(1024+fraction, exponent-25)
	switch exponent {
	case 0:
		value = math.Ldexp(fraction, -24)
	case 0x1f:
		value = math.Inf(1)
	}
	if bits>>15 == 1 {
		return -value
	}
	return value
}

// readTensors reads the header, and checks that it fits the file and a tokenizer with so many tokens.
func readTensors(file *os.File, tokens int) (*tensors, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	var start [8]byte
	_, _ = file.ReadAt(start[:], 0) // If the file is too short, decoding its header fails below.
	length := binary.LittleEndian.Uint64(start[:])
	if bytes.Equal(start[:], []byte("version ")) {
		return nil, errors.New("it is only a Git LFS pointer: run `git lfs pull`")
	}
	t := new(tensors)
	if length > maxHeaderBytes || json.NewDecoder(io.NewSectionReader(file, 8, int64(length))).Decode(t) != nil {
		return nil, errors.New("it is not a safetensors file")
	}
	t.Embeddings = cmp.Or(t.Embeddings, t.Renamed)
	if t.Embeddings == nil || len(t.Embeddings.Shape) != 2 || t.Embeddings.Shape[1] > maxDims {
		return nil, errors.New("it has no table of token vectors, so it is not a Model2Vec model")
	}
	t.dims = int(t.Embeddings.Shape[1])
	for _, each := range []*tensor{t.Embeddings, t.Weights, t.Mapping} {
		if each == nil {
			continue
		}
		if err := each.locate(8+int64(length), info.Size()); err != nil {
			return nil, err
		}
		rowsAreShared := each == t.Embeddings && t.Mapping != nil
		if !rowsAreShared && each.Shape[0] != int64(tokens) {
			return nil, fmt.Errorf("it is for %d tokens, but %s has %d", each.Shape[0], tokenizerFile, tokens)
		}
	}
	return t, nil
}

// locate places the tensor in a file of size bytes, whose data begins at base.
func (t *tensor) locate(base, size int64) error {
	var known bool
	t.format, known = formatOf(t.Type)
	if !known {
		return fmt.Errorf("its numbers are of type %.20q, and agt reads F16, F32, F64 and I8", t.Type)
	}
	if t.Offsets[1] > size-base {
		return errors.New("it is cut short")
	}
	length := t.width
	for _, n := range t.Shape {
		if n < 1 || n > size/length {
			return errors.New("a tensor's shape does not fit the file")
		}
		length *= n
	}
	if len(t.Shape) == 0 || t.Offsets[0] < 0 || t.Offsets[1]-t.Offsets[0] != length {
		return errors.New("a tensor's shape does not fit its bytes")
	}
	t.start = base + t.Offsets[0]
	return nil
}

// read returns count values, from the one with this index on.
func (t *tensor) read(file io.ReaderAt, index int64, count int) ([]float64, error) {
	data := make([]byte, int64(count)*t.width)
	if _, err := file.ReadAt(data, t.start+index*t.width); err != nil {
		return nil, err
	}
	values := make([]float64, count)
	for i := range values {
		values[i] = t.decode(data[int64(i)*t.width:])
	}
	return values, nil
}

// valueOr returns one value of a tensor, or fallback if the model lacks that tensor.
func (t *tensor) valueOr(file io.ReaderAt, index int32, fallback float64) (float64, error) {
	if t == nil {
		return fallback, nil
	}
	values, err := t.read(file, int64(index), 1)
	if err != nil {
		return 0, err
	}
	return values[0], nil
}

// vector returns a token's vector, with its weight applied.
func (t *tensors) vector(file io.ReaderAt, id int32) ([]float32, error) {
	weight, err := t.Weights.valueOr(file, id, 1)
	if err != nil {
		return nil, err
	}
	mapped, err := t.Mapping.valueOr(file, id, float64(id))
	if err != nil {
		return nil, err
	}
	row := int64(mapped)
	if row < 0 || row >= t.Embeddings.Shape[0] {
		return nil, fmt.Errorf("token %d has no vector", id)
	}
	values, err := t.Embeddings.read(file, row*t.Embeddings.Shape[1], t.dims)
	if err != nil {
		return nil, err
	}
	vector := make([]float32, len(values))
	for i, value := range values {
		vector[i] = float32(value * weight)
	}
	return vector, nil
}
