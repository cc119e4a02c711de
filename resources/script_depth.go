package resources

import (
	"strings"

	"github.com/yuin/gopher-lua/parse"
)

// maxScriptDepth is how deeply a script may nest. Each link of a chain, such as
// a .. b .. c or a.b.c, is a level of the syntax tree too.
const maxScriptDepth = 5000

// lineTooDeep returns the first line at which the parser would hold more than
// maxScriptDepth unfinished constructs, or 0. The parser has no limit of its
// own, and uses kilobytes of memory for each.
func lineTooDeep(source string) int {
	scanner := parse.NewScanner(strings.NewReader(source), "")
	lexer := &parse.Lexer{}
	// starts holds the depth just inside each open bracket or block.
	starts := []int{0}
	depth := 0
	for {
		token, err := scanner.Scan(lexer)
		if err != nil || token.Type < 0 {
			return 0
		}
		start := starts[len(starts)-1]
		switch token.Type {
		case '(', '[', '{', parse.TDo, parse.TIf, parse.TFunction, parse.TRepeat:
			depth++
			starts = append(starts, depth)
		case ')', ']', '}', parse.TEnd, parse.TUntil:
			if len(starts) > 1 {
				depth = start - 1
				starts = starts[:len(starts)-1]
			}
		case parse.T2Comma, '^', '-', '#', parse.TNot: // unary or right-associative: open until the expression ends
			depth++
		case ',', ';', '=', parse.TThen:
			depth = start
		}
		if depth > maxScriptDepth {
			return token.Pos.Line
		}
	}
}
