package grep

import (
	"context"
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

const (
	// maxCacheBytes bounds what an automaton remembers. Past it, it starts afresh.
	maxCacheBytes = 8 << 20
	rowLength     = 256
	// endOfLine stands in for a character before a line's first, and after its last.
	endOfLine = -1
)

// stateID is the offset of a state's row in the table, or one of the constants below.
type stateID int32

const (
	unknown stateID = 0
	matched stateID = -1
	// atLineStart follows a row that is not used, since its offset would be unknown.
	atLineStart stateID = rowLength
)

// state is all the ways in which a match could go on.
type state struct {
	instructions []uint32
	// previous is like the last character, as far as ^ and \b can tell.
	previous rune
}

type transition struct {
	from stateID
	on   rune
}

// automaton is a deterministic automaton whose states are made as a text first needs them.
type automaton struct {
	ctx     context.Context
	program *syntax.Prog
	states  []state
	ids     map[string]stateID
	// table holds the transitions on ASCII, and others holds the rest.
	table      []stateID
	others     map[transition]stateID
	cacheBytes int
}

func newAutomaton(ctx context.Context, program *syntax.Prog) *automaton {
	a := &automaton{ctx: ctx, program: program}
	a.forget()
	return a
}

func (a *automaton) forget() {
	a.states = make([]state, 1)
	a.table = make([]stateID, rowLength)
	a.ids = map[string]stateID{}
	a.others = map[transition]stateID{}
	a.cacheBytes = 0
	a.idOf(state{previous: endOfLine})
}

// firstMatchEnd returns where the first match in some whole lines ends, or -1.
func (a *automaton) firstMatchEnd(text []byte) int {
	current := atLineStart
	for i := 0; ; {
		current, i = followKnown(a.table, current, text, i)
		if i == len(text) {
			break
		}
		r, size := utf8.DecodeRune(text[i:])
		if r == '\r' && i+1 < len(text) && text[i+1] == '\n' {
			r = '\n'
			size = 2
		}
		if a.cacheBytes > maxCacheBytes {
			if a.ctx.Err() != nil {
				return -1
			}
			kept := a.states[current/rowLength]
			a.forget()
			current = a.idOf(kept)
		}
		if current = a.next(current, r); current == matched {
			return i
		}
		i += size
	}
	if text[len(text)-1] != '\n' && a.next(current, '\n') == matched {
		return len(text)
	}
	return -1
}

// followKnown goes through text from an offset for as long as the table has the next state.
func followKnown(table []stateID, current stateID, text []byte, from int) (stateID, int) {
	row := int(current)
	for i, c := range text[from:] {
		next := int(table[row+int(c)])
		if next <= int(unknown) {
			return stateID(row), from + i
		}
		row = next
	}
	return stateID(row), len(text)
}

// next returns the state after r, or matched if a match ends before r.
func (a *automaton) next(from stateID, r rune) stateID {
	// CR stays out of the table, because what it means depends on what follows it.
	if r < utf8.RuneSelf && r != '\r' {
		cell := int(from) + int(r)
		if a.table[cell] == unknown {
			to := a.workOut(from, r) // this grows the table
			a.table[cell] = to
		}
		return a.table[cell]
	}
	to := a.others[transition{from, r}]
	if to == unknown {
		to = a.workOut(from, r)
		a.others[transition{from, r}] = to
		a.cacheBytes += 32
	}
	return to
}

func (a *automaton) workOut(from stateID, r rune) stateID {
	if r == '\n' {
		r = endOfLine
	}
	current := a.states[from/rowLength]
	holds := syntax.EmptyOpContext(current.previous, r)
	next := state{previous: ' '}
	if syntax.IsWordChar(r) {
		next.previous = 'a'
	}
	visited := make([]bool, len(a.program.Inst))
	// A match may also begin at any character.
	pending := append(slices.Clone(current.instructions), uint32(a.program.Start))
	for len(pending) > 0 {
		at := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if visited[at] {
			continue
		}
		visited[at] = true
		switch instruction := &a.program.Inst[at]; instruction.Op {
		case syntax.InstMatch:
			return matched
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, instruction.Out, instruction.Arg)
		case syntax.InstCapture, syntax.InstNop:
			pending = append(pending, instruction.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(instruction.Arg)&^holds == 0 {
				pending = append(pending, instruction.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if instruction.MatchRune(r) {
				next.instructions = append(next.instructions, instruction.Out)
			}
		}
	}
	if r == endOfLine {
		return atLineStart
	}
	slices.Sort(next.instructions)
	next.instructions = slices.Compact(next.instructions)
	return a.idOf(next)
}

// idOf returns a state's id, and adds the state if it is new.
func (a *automaton) idOf(s state) stateID {
	key := []byte{byte(s.previous)}
	for _, at := range s.instructions {
		key = binary.LittleEndian.AppendUint32(key, at)
	}
	id, known := a.ids[string(key)]
	if !known {
		id = stateID(len(a.table))
		a.ids[string(key)] = id
		a.states = append(a.states, s)
		a.table = append(a.table, make([]stateID, rowLength)...)
		a.cacheBytes += 4*rowLength + 2*len(key)
	}
	return id
}
