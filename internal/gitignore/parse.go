package gitignore

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Parse returns the rules of a file in dir. As in git, bytes that are not UTF-8 are kept.
func Parse(data []byte, dir string) (rules Rules) {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	toGlob := globSyntax()
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		glob := strings.TrimRight(line, " ")
		if strings.HasSuffix(glob, `\`) && glob != line {
			glob += " "
		}
		if glob == "" || glob[0] == '#' {
			continue
		}
		r := rule{pattern: pattern{base: folder(dir)}, line: i + 1}
		r.text, r.negated = strings.CutPrefix(glob, "!")
		glob, r.dirOnly = strings.CutSuffix(r.text, "/")
		r.anchored = strings.Contains(glob, "/")
		if strings.HasSuffix(glob, "/**") {
			glob += "/*" // what is inside the folder, not the folder
		}
		if r.glob = toGlob.Replace(strings.TrimPrefix(glob, "/")); doublestar.ValidatePattern(r.glob) {
			rules = append(rules, r)
		}
	}
	return rules
}

// globSyntax respells git's patterns for doublestar, which has braces and lacks named classes.
func globSyntax() *strings.Replacer {
	return strings.NewReplacer(
		`\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`,
		"[:digit:]", "0-9", "[:xdigit:]", "0-9A-Fa-f", "[:lower:]", "a-z", "[:upper:]", "A-Z",
		"[:alpha:]", "A-Za-z", "[:alnum:]", "0-9A-Za-z", "[:blank:]", " \t", "[:space:]", " \t\n\r",
		"[:punct:]", `\!-/:-@\[-`+"`"+`\{-~`, "[:graph:]", `\!-~`, "[:print:]", " -~", "[:cntrl:]", "\x01-\x1f\x7f",
	)
}
