// Package grep finds the lines of a text that match a pattern, many times faster
// than package regexp does. It skips to the places that hold a text which every
// match needs, and runs a lazily built automaton over only those lines.
package grep

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"regexp/syntax"
	"slices"
)

// maxInstructions bounds a compiled pattern, and so the work for one character.
const maxInstructions = 10_000

// Options say how to read a query.
type Options struct {
	// Regex reads it in RE2's syntax, and not as plain text.
	Regex      bool
	IgnoreCase bool
}

// Pattern is a compiled query. It is safe for concurrent use.
type Pattern struct {
	program *syntax.Prog
	// Every match holds one of needles, unless there are none.
	needles []needle
}

// Compile reads a query.
func Compile(query string, options Options) (*Pattern, error) {
	flags := syntax.Perl
	if !options.Regex {
		flags |= syntax.Literal
	}
	if options.IgnoreCase {
		flags |= syntax.FoldCase
	}
	expression, err := syntax.Parse(query, flags)
	if err != nil {
		return nil, err
	}
	if needsLineBreak(expression) {
		return nil, errors.New("it holds a line break, and each line is matched on its own")
	}
	program, err := syntax.Compile(expression.Simplify())
	if err != nil {
		return nil, err
	}
	if len(program.Inst) > maxInstructions {
		return nil, errors.New("it repeats too much")
	}
	return &Pattern{program: program, needles: needlesOf(expression)}, nil
}

func needsLineBreak(expression *syntax.Regexp) bool {
	switch expression.Op {
	case syntax.OpLiteral:
		return slices.Contains(expression.Rune, '\n')
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return slices.ContainsFunc(expression.Sub, needsLineBreak)
	}
	return false
}

// Scanner applies a pattern to one text after another. It is for one goroutine.
type Scanner struct {
	needles   []needle
	automaton *automaton
}

// NewScanner returns a scanner, which finds no more once ctx has ended.
func (p *Pattern) NewScanner(ctx context.Context) *Scanner {
	return &Scanner{needles: p.needles, automaton: newAutomaton(ctx, p.program)}
}

// Line is a line that matches, as offsets in its text.
type Line struct {
	// Start and End enclose the line, without its LF.
	Start, End int
	// MatchEnd is where the line's shortest first match ends.
	MatchEnd int
}

// Lines yields the lines of text that match. They end in LF or CRLF.
func (s *Scanner) Lines(text []byte) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		places := newPlaces(s.needles, text)
		for from := 0; from < len(text); {
			end := len(text)
			if len(s.needles) > 0 {
				at := places.next(from)
				if at == len(text) {
					return
				}
				from = lineStart(text, at)
				end = min(lineEnd(text, at)+1, len(text))
			}
			length := s.automaton.firstMatchEnd(text[from:end])
			if length < 0 {
				from = end
				continue
			}
			at := from + length
			line := Line{Start: lineStart(text, at), End: lineEnd(text, at), MatchEnd: at}
			if !yield(line) {
				return
			}
			from = line.End + 1
		}
	}
}

func lineStart(text []byte, at int) int { return bytes.LastIndexByte(text[:at], '\n') + 1 }

func lineEnd(text []byte, at int) int {
	if i := bytes.IndexByte(text[at:], '\n'); i >= 0 {
		return at + i
	}
	return len(text)
}
