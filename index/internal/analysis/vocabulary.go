package analysis

import (
	"hash/maphash"
	"strings"
)

// vocabulary numbers strings from 0, in the order in which they are first seen. Indexing looks
// up every token, and spends most of its time waiting for memory if this is a map: here the
// common strings, which come early, lie close together.
type vocabulary struct {
	seed  maphash.Seed
	text  strings.Builder // all strings, one after another
	ends  []uint32        // where each ends in text, after a leading 0
	slots []slot          // open addressing; a power of two, and at most half full
}

type slot struct {
	hash uint32
	id   int32 // plus 1, so that 0 is an empty slot
}

func newVocabulary() *vocabulary {
	return &vocabulary{seed: maphash.MakeSeed(), ends: []uint32{0}, slots: make([]slot, 1024)}
}

// get returns the string with a number.
func (v *vocabulary) get(id int32) string { return v.text.String()[v.ends[id]:v.ends[id+1]] }

// number returns the number of a string, and gives it the next one if it is new.
func (v *vocabulary) number(s string) int32 {
	hash := uint32(maphash.String(v.seed, s))
	mask := uint32(len(v.slots) - 1)
	at := hash & mask
	for ; v.slots[at].id != 0; at = (at + 1) & mask {
		if found := v.slots[at]; found.hash == hash && v.get(found.id-1) == s {
			return found.id - 1
		}
	}
	id := int32(len(v.ends) - 1)
	v.text.WriteString(s)
	v.ends = append(v.ends, uint32(v.text.Len()))
	v.slots[at] = slot{hash, id + 1}
	if 2*len(v.ends) > len(v.slots) {
		v.grow()
	}
	return id
}

func (v *vocabulary) grow() {
	old := v.slots
	v.slots = make([]slot, 2*len(old))
	mask := uint32(len(v.slots) - 1)
	for _, s := range old {
		if s.id == 0 {
			continue
		}
		at := s.hash & mask
		for v.slots[at].id != 0 {
			at = (at + 1) & mask
		}
		v.slots[at] = s
	}
}
