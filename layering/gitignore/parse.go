package gitignore

import (
	"bytes"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxBytes = 8 << 20
	maxLines = 200_000
)

// Parse returns the rules of a file in dir. As in git, bytes that are not UTF-8 are kept.
// A file past the limits ignores everything, since any of its rules may be what hides a secret.
func Parse(data []byte, dir string) (rules Rules) {
	lineCount := max(bytes.Count(data, []byte("\n")), bytes.Count(data, []byte("\r")))
	if len(data) > maxBytes || lineCount > maxLines {
		data = []byte("*")
	}
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	toGlob := globSyntax()
	for i, line := range strings.Split(text, "\n") {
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
		r.glob = toGlob.Replace(strings.TrimPrefix(glob, "/"))
		if doublestar.ValidatePattern(r.glob) {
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
