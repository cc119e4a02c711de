package model2vec

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"hash/crc32"
	"os"
	"path/filepath"

	"github.com/agt/agt/layering/atomicfile"
)

// cacheFormat changes with the layout of the cache, and with the fields of [prepared].
const cacheFormat = "2"

// The cache file holds a checksum, a cacheHeader in gob, and then the vocabulary and its scores
// as plain binary. gob would decode those several times more slowly, and every query waits for them.
type cacheHeader struct {
	// Rest is the tokenizer without its vocabulary and scores.
	Rest           prepared
	Tokens, Scores int
}

// checksum covers the version too, so an old cache counts as a damaged one.
func checksum(version string, data []byte) []byte {
	sum := crc32.Update(crc32.ChecksumIEEE(data), crc32.IEEETable, []byte(cacheFormat+version))
	return binary.LittleEndian.AppendUint32(nil, sum)
}

func readPrepared(cache, version string) (_ prepared, ok bool) {
	data, err := os.ReadFile(cache)
	if err != nil || len(data) < crc32.Size || !bytes.HasPrefix(data, checksum(version, data[crc32.Size:])) {
		return prepared{}, false
	}
	unread := bytes.NewBuffer(data[crc32.Size:])
	var header cacheHeader
	if gob.NewDecoder(unread).Decode(&header) != nil {
		return prepared{}, false
	}
	p := header.Rest
	p.Vocabulary = vocabulary{Starts: make([]int32, header.Tokens+1), IDs: make([]int32, header.Tokens)}
	if header.Scores > 0 {
		p.Scores = make([]float64, header.Scores)
	}
	for _, numbers := range p.numbers() {
		length, err := binary.Decode(unread.Bytes(), binary.LittleEndian, numbers)
		if err != nil {
			return prepared{}, false
		}
		unread.Next(length)
	}
	p.Vocabulary.Text = unread.String()
	return p, true
}

func (p prepared) numbers() []any { return []any{p.Vocabulary.Starts, p.Vocabulary.IDs, p.Scores} }

// writePrepared writes the cache, if its folder exists. It ignores failures, since the cache only saves time.
func writePrepared(cache, version string, p prepared) {
	if cache == "" {
		return
	}
	if _, err := os.Stat(filepath.Dir(cache)); err != nil {
		return
	}
	header := cacheHeader{Rest: p, Tokens: len(p.Vocabulary.IDs), Scores: len(p.Scores)}
	header.Rest.Vocabulary, header.Rest.Scores = vocabulary{}, nil
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(header); err != nil {
		return
	}
	for _, numbers := range p.numbers() {
		_ = binary.Write(&data, binary.LittleEndian, numbers) // Writing to a buffer cannot fail.
	}
	data.WriteString(p.Vocabulary.Text)
	_ = atomicfile.Write(cache, append(checksum(version, data.Bytes()), data.Bytes()...), 0o600)
}
