package chunk

import (
	"path"
	"strings"
)

// language is the little that must be known of a programming language to find its
// definitions. Keywords are shared by all languages, and indentation gives the structure.
type language struct {
	comments []string // what starts a comment that ends with its line
	blocks   []block
	style    style
}

// block is a comment or a string that may span lines.
type block struct {
	open, close string
	comment     bool
}

// style says how a language defines a function, if not with a keyword.
type style uint8

const (
	keywordsOnly style = iota
	headers            // int parse(char *text) {
	signatures         // parse :: String -> Int
	clauses            // parse(Text) ->
	forms              // (defn parse [text]
)

// IsCode reports whether a file is in a programming language that is cut at its definitions.
func IsCode(name string) bool { return languageOf(name) != nil }

// languageOf returns nil for a file that is not code.
func languageOf(name string) *language {
	var (
		starred = block{"/*", "*/", true}
		triple  = block{`"""`, `"""`, false}
		single  = block{"'''", "'''", false}
		ticks   = block{"`", "`", false}
	)
	switch strings.TrimPrefix(strings.ToLower(path.Ext(name)), ".") {
	case "go":
		return &language{[]string{"//"}, []block{starred, ticks}, keywordsOnly}
	case "rs", "swift", "kt", "kts", "scala", "sc", "proto", "sol":
		return &language{[]string{"//"}, []block{starred, triple}, keywordsOnly}
	case "zig":
		return &language{[]string{"//", `\\`}, nil, keywordsOnly}
	case "c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx", "cu", "m", "mm", "java", "cs", "dart", "groovy":
		return &language{[]string{"//"}, []block{starred, triple}, headers}
	case "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte":
		return &language{[]string{"//"}, []block{starred, ticks}, headers}
	case "php":
		return &language{[]string{"//", "#"}, []block{starred}, keywordsOnly}
	case "py", "pyi", "pyx", "ex", "exs", "jl", "nim", "gd":
		return &language{[]string{"#"}, []block{triple, single}, keywordsOnly}
	case "rb", "rake", "cr", "pl", "pm", "r", "ps1", "psm1", "fish":
		return &language{[]string{"#"}, nil, keywordsOnly}
	case "sh", "bash", "zsh":
		return &language{[]string{"#"}, nil, headers}
	case "lua":
		return &language{[]string{"--"}, []block{{"--[[", "]]", true}, {"[[", "]]", false}}, keywordsOnly}
	case "hs", "elm", "purs":
		return &language{[]string{"--"}, []block{{"{-", "-}", true}}, signatures}
	case "erl":
		return &language{[]string{"%"}, nil, clauses}
	case "clj", "cljs", "cljc", "el", "lisp", "scm", "rkt":
		return &language{[]string{";"}, nil, forms}
	}
	return nil
}

// lexer follows the comments and strings of a text, line by line. A mistake only hides or
// invents definitions: no text is lost.
type lexer struct {
	*language
	text    string
	special [256]bool // the bytes that may start a comment or a string
	until   int       // where the last block ends
	comment bool      // whether that block is a comment
}

func newLexer(lang *language, text string) *lexer {
	x := &lexer{language: lang, text: text}
	x.special['"'], x.special['\''] = true, true
	for _, c := range lang.comments {
		x.special[c[0]] = true
	}
	for _, b := range lang.blocks {
		x.special[b.open[0]] = true
	}
	return x
}

// lineKind is what a line starts with.
type lineKind uint8

const (
	statement lineKind = iota
	comment
	insideComment
	insideString
)

// read takes in the line whose first visible byte is at start.
func (x *lexer) read(start, end int) lineKind {
	kind := statement
	if start < x.until {
		kind = insideString
		if x.comment {
			kind = insideComment
		}
	}
	for i := max(start, x.until); i < end; i++ {
		if !x.special[x.text[i]] {
			continue
		}
		next, isComment := x.skip(i, end)
		if isComment && i == start {
			kind = comment
		}
		i = next - 1
	}
	return kind
}

// skip returns the end of the comment or string that starts at i, or else i+1.
func (x *lexer) skip(i, lineEnd int) (next int, isComment bool) {
	rest := x.text[i:]
	for _, b := range x.blocks {
		if !strings.HasPrefix(rest, b.open) {
			continue
		}
		x.until, x.comment = len(x.text), b.comment
		length := strings.Index(rest[len(b.open):], b.close)
		if length >= 0 {
			x.until = i + len(b.open) + length + len(b.close)
		}
		return x.until, b.comment
	}
	for _, c := range x.comments {
		if strings.HasPrefix(rest, c) {
			return lineEnd, true
		}
	}
	if rest[0] == '"' || rest[0] == '\'' || rest[0] == '/' && expectsValue(x.text[:i]) {
		return i + quotedLength(x.text[i:lineEnd]), false
	}
	return i + 1, false
}

// expectsValue reports whether a slash after s starts a regular expression, not a division.
func expectsValue(s string) bool {
	s = strings.TrimSuffix(s, " ")
	return s != "" && strings.IndexByte("(=>,:!", s[len(s)-1]) >= 0
}

// quotedLength returns the length of the string that s starts with, or 1 if it does not end.
func quotedLength(s string) int {
	for i := 1; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case s[0]:
			return i + 1
		}
	}
	return 1
}
