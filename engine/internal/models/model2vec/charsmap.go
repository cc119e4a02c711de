package model2vec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"

	"github.com/rivo/uniseg"
)

// charsmap is SentencePiece's table of replacements, which multilingual models use.
// It is stored as the length of a double-array trie, that trie, and then the
// replacements, each ended by a zero byte.
type charsmap struct {
	trie, replacements []byte
}

func parseCharsmap(data []byte) (charsmap, error) {
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return charsmap{}, errors.New("its precompiled_charsmap is damaged")
	}
	end := 4 + binary.LittleEndian.Uint32(data)
	return charsmap{trie: data[4:end], replacements: data[end:]}, nil
}

// apply makes the replacements as Hugging Face's tokenizers library does: it looks up
// a short grapheme as a whole, and otherwise each of its characters.
func (c charsmap) apply(text string) string {
	const longGrapheme = 6
	var out strings.Builder
	for state := -1; text != ""; {
		var grapheme string
		grapheme, text, _, state = uniseg.FirstGraphemeClusterInString(text, state)
		if replacement, ok := c.lookUp(grapheme); ok && len(grapheme) < longGrapheme {
			out.Write(replacement)
			continue
		}
		for _, r := range grapheme {
			if replacement, ok := c.lookUp(string(r)); ok {
				out.Write(replacement)
			} else {
				out.WriteRune(r)
			}
		}
	}
	return out.String()
}

// lookUp returns the replacement for the shortest prefix of key that has one.
func (c charsmap) lookUp(key string) ([]byte, bool) {
	at := c.node(0).offset()
	for _, b := range []byte(key) {
		at ^= uint32(b)
		n := c.node(at)
		if b == 0 || n.label() != uint32(b) {
			break
		}
		at ^= n.offset()
		if n.endsKey() {
			start := min(int(c.node(at).value()), len(c.replacements))
			replacement, _, _ := bytes.Cut(c.replacements[start:], []byte{0})
			return replacement, true
		}
	}
	return nil, false
}

// node is a unit of the trie, in the layout of darts-clone.
type node uint32

func (c charsmap) node(at uint32) node {
	if int64(at) >= int64(len(c.trie)/4) {
		return 0
	}
	return node(binary.LittleEndian.Uint32(c.trie[4*at:]))
}

func (n node) label() uint32  { return uint32(n) & (1<<31 | 0xff) }
func (n node) endsKey() bool  { return n&(1<<8) != 0 }
func (n node) value() uint32  { return uint32(n) &^ (1 << 31) }
func (n node) offset() uint32 { return uint32(n) >> 10 << (n >> 9 & 1 * 8) }
