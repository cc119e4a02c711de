package chunk

import (
	"strings"
	"unicode/utf8"
)

// kind is what a line defines.
type kind uint8

const (
	nothing   kind = iota
	value          // a constant, a variable or a macro
	function       // it is kept whole
	container      // a type or a module, which is cut at its functions
	extension      // it adds functions to a type that is defined elsewhere
	group          // Go's "const (", each line of which defines a value
)

// definition is what a line defines.
type definition struct {
	kind  kind
	name  string
	owner string // the type or table that the line puts it in, as in Parser::parse
}

// maxHeader is how far past its start a definition is read, in bytes.
const maxHeader = 2000

// keyword returns the kind of definition that a word introduces in any language.
func keyword(word string) kind {
	switch word {
	case "func", "fn", "fun", "function", "def", "defp", "defmacro", "defmacrop", "defguard", "sub", "proc", "macro_rules":
		return function
	case "class", "struct", "enum", "union", "interface", "trait", "type", "typealias", "object", "protocol", "record", "actor",
		"mixin", "module", "defmodule", "defprotocol", "data", "newtype", "message", "service", "contract":
		return container
	case "impl", "extension", "instance", "defimpl", "namespace", "mod":
		return extension
	case "const", "let", "var", "val", "local":
		return value
	}
	return nothing
}

func isModifier(word string) bool {
	switch word {
	case "pub", "export", "default", "declare", "public", "private", "protected", "internal", "fileprivate", "static", "final",
		"abstract", "open", "override", "sealed", "partial", "readonly", "async", "suspend", "unsafe", "extern", "inline", "mutating",
		"mutable", "operator", "infix", "implicit", "lazy", "case", "companion", "annotation", "inner", "value", "actual", "expect", "typedef":
		return true
	}
	return false
}

// isControl reports whether a word starts a statement that can look like a function's header.
func isControl(word string) bool {
	switch word {
	case "if", "else", "elif", "for", "foreach", "while", "do", "switch", "catch", "try", "with", "using", "lock", "synchronized",
		"return", "throw", "new", "await", "yield", "function", "async":
		return true
	}
	return false
}

// define returns what a line defines. It is the first length bytes of text.
func (l *language) define(text string, length int) definition {
	text = text[:min(len(text), maxHeader)]
	line := text[:min(len(text), length)]
	switch l.style {
	case forms:
		return defineForm(line)
	case clauses:
		name, rest := cutName(line)
		if name != "" && strings.HasPrefix(rest, "(") && strings.Contains(rest, "->") {
			return definition{kind: function, name: name}
		}
		return definition{}
	case signatures:
		name, rest := cutName(line)
		if name != "" && (strings.HasPrefix(rest, " :: ") || strings.HasPrefix(rest, " : ") || rest == " ::") {
			return definition{kind: function, name: name}
		}
	case headers:
		macro, isMacro := strings.CutPrefix(line, "#define ")
		if isMacro {
			return named(value, strings.TrimSpace(macro))
		}
		d := defineByHeader(text, line)
		if strings.HasPrefix(line, "typedef ") && strings.HasSuffix(line, "{") {
			d = defineTypedef(text)
		}
		if d.kind != nothing {
			return d
		}
	}
	return defineByKeyword(line, l.style == headers)
}

// defineByKeyword reads modifiers, a keyword and a name, or else an assignment.
func defineByKeyword(line string, likeC bool) definition {
	rest := line
	for {
		word, after := cutName(strings.TrimPrefix(rest, "@"))
		introduced := keyword(word)
		if introduced == nothing && (isModifier(word) || word != "" && rest[0] == '@') {
			rest = strings.TrimLeft(skipBrackets(after), " ")
			rest = strings.TrimPrefix(rest, `"C" `)
			continue
		}
		if introduced == nothing || after == "" || strings.IndexByte(" <*!", after[0]) < 0 {
			return defineByAssignment(rest, nothing)
		}
		rest = strings.TrimLeft(after, " *!")
		// In "const fn", "data class" and "local function", the last keyword counts.
		next, more := cutName(rest)
		if keyword(next) != nothing && len(more) > 1 && more[0] == ' ' && isNameByte(more[1]) {
			continue
		}
		switch {
		case rest == "(" && introduced != function:
			return definition{kind: group}
		case introduced == value:
			return defineByAssignment(rest, value)
		case word == "func" && strings.HasPrefix(rest, "("):
			return defineMethod(rest)
		case introduced == extension && strings.HasSuffix(line, ";"):
			return definition{}
		case likeC && introduced == container && word != "type" && word != "record" && onlyMentions(rest):
			return definition{}
		case word == "impl":
			_, target, isTrait := strings.Cut(rest, " for ")
			if isTrait {
				rest = target
			}
		}
		return named(introduced, strings.TrimLeft(skipBrackets(rest), " "))
	}
}

// onlyMentions reports whether what follows a keyword such as "struct" uses or announces a type
// without defining it, as "stat *info;" does.
func onlyMentions(s string) bool {
	return !strings.Contains(s, "{") && (strings.ContainsAny(s, ";*") || strings.HasSuffix(s, ",") && !strings.Contains(s, ":"))
}

// defineTypedef reads C's "typedef struct {", whose name follows its closing brace.
func defineTypedef(text string) definition {
	_, after, _ := strings.Cut(text, "\n}")
	return named(container, strings.TrimLeft(after, " *"))
}

// defineMethod reads Go's "(p *Parser) parse".
func defineMethod(s string) definition {
	receiver, rest, _ := strings.Cut(s, ") ")
	d := named(function, rest)
	receiver, _, _ = strings.Cut(receiver, "[")
	d.owner = receiver[strings.LastIndexAny(receiver, "( *")+1:]
	return d
}

// defineByAssignment reads "name = ...", where what is assigned tells the kind. If a keyword
// has declared a value, there need be no assignment.
func defineByAssignment(s string, declared kind) definition {
	d := named(value, s)
	_, rest := cutQualifiedName(s)
	rest = strings.TrimLeft(rest, " ")
	operator := rest[:len(rest)-len(strings.TrimLeft(rest, "=:<-"))]
	assigned := strings.TrimLeft(rest[len(operator):], " ")
	if operator == ":" {
		_, afterType, typed := strings.Cut(assigned, " = ")
		if typed {
			operator, assigned = "=", afterType
		}
	}
	assigns := operator == "=" || operator == "<-"
	first, _ := cutName(strings.TrimPrefix(assigned, "async "))
	switch {
	case d.kind == nothing, first == "require", strings.HasPrefix(assigned, "@import"):
		return definition{}
	case !assigns && operator != ":":
		d.kind = declared
	case first == "function", isArrowFunction(assigned):
		d.kind = function
	case assigns && (first == "class" || first == "struct" || first == "enum" || first == "union"):
		d.kind = container
	case !assigns, d.owner != "":
		d.kind = declared
	}
	return d
}

func isArrowFunction(s string) bool {
	s = strings.TrimPrefix(s, "async ")
	if strings.HasPrefix(s, "(") || strings.HasPrefix(s, "<") {
		return strings.Contains(s, "=>") || s == "(" || s == "({"
	}
	_, rest := cutName(s)
	return strings.HasPrefix(rest, " =>")
}

// defineByHeader reads a function in the style of C: types, a name, parameters, and a body.
// The line starts the text, and the header may go on below it.
func defineByHeader(text, line string) definition {
	open := strings.IndexByte(line, '(')
	if open <= 0 || strings.ContainsAny(line[:open], `="'{}#@+|!;`) {
		return definition{}
	}
	head := strings.TrimRight(line[:open], " ")
	if strings.HasSuffix(head, ">") {
		head = head[:max(strings.LastIndexByte(head, '<'), 0)]
	}
	start := strings.LastIndexAny(head, " \t*&>") + 1
	first, _ := cutName(head)
	d := named(function, strings.TrimPrefix(head[start:], "~"))
	isCall := start == 0 && strings.Contains(head, ".")
	isType := strings.Contains(" "+head, " class ") || strings.Contains(" "+head, " record ")
	isStatement := isControl(d.name) || first == "return" || first == "new" || first == "else"
	if d.kind == nothing || isCall || isType || isStatement || !opensBody(skipBrackets(text[open:])) {
		return definition{}
	}
	return d
}

// opensBody reports whether the text after a list of parameters leads to a function's body.
func opensBody(s string) bool {
	end := strings.IndexAny(s, "{;=")
	if end < 0 || s[end] == ';' || s[end] == '=' && !strings.HasPrefix(s[end:], "=>") {
		return false
	}
	between := strings.TrimSpace(s[:end])
	if strings.HasPrefix(between, ":") { // a result's type, or a constructor's initialisers
		return !strings.Contains(between, "\n\n")
	}
	return between == "" || !strings.Contains(s[:end], "\n\n") && !strings.ContainsAny(between, "()}#")
}

// defineForm reads Lisp's "(defn name" and "(define (name".
func defineForm(line string) definition {
	if !strings.HasPrefix(line, "(def") {
		return definition{}
	}
	for _, word := range strings.Fields(line)[1:] {
		if word[0] != '^' {
			return definition{kind: function, name: strings.Trim(word, "()")}
		}
	}
	return definition{}
}

// named returns the definition of the name that s starts with, if it starts with one.
func named(k kind, s string) definition {
	qualified, _ := cutQualifiedName(s)
	if qualified == "" {
		return definition{}
	}
	start := strings.LastIndexAny(qualified, ".:") + 1
	owner := strings.TrimSuffix(strings.TrimRight(qualified[:start], ".:"), ".prototype")
	if owner == "self" || owner == "this" {
		owner = ""
	}
	return definition{k, qualified[start:], owner}
}

func isLetter(c byte) bool { return c-'a' < 26 || c-'A' < 26 }

func isNameByte(c byte) bool {
	return isLetter(c) || c-'0' < 10 || c == '_' || c == '$' || c >= utf8.RuneSelf
}

// cutName splits s after the identifier that it starts with.
func cutName(s string) (name, rest string) {
	i := 0
	for i < len(s) && (isNameByte(s[i]) || i > 0 && s[i] == '-' && i+1 < len(s) && isLetter(s[i+1])) {
		i++
	}
	return s[:i], s[i:]
}

// cutQualifiedName is like cutName, but reads on through ".", ":" and "::".
func cutQualifiedName(s string) (name, rest string) {
	name, rest = cutName(s)
	for name != "" {
		after := strings.TrimLeft(rest, ".:")
		part, more := cutName(after)
		if after == rest || part == "" {
			break
		}
		name, rest = s[:len(s)-len(more)], more
	}
	return name, rest
}

// skipBrackets returns what follows the round or angle brackets that s starts with, if it does.
func skipBrackets(s string) string {
	if s == "" || s[0] != '(' && s[0] != '<' {
		return s
	}
	closing, depth := byte(')'), 0
	if s[0] == '<' {
		closing = '>'
	}
	for i := range len(s) {
		switch s[i] {
		case s[0]:
			depth++
		case closing:
			depth--
		}
		if depth == 0 {
			return s[i+1:]
		}
	}
	return ""
}
