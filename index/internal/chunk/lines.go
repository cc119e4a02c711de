package chunk

import (
	"path"
	"strings"
)

// boundary is how good a place between two lines is for a cut.
type boundary uint8

const (
	none      boundary = iota // within a fenced block or a line, or just below a heading
	lineBreak                 // between two lines
	paragraph                 // after a blank line
	topLevel                  // after a blank line, and not indented
	section                   // before a heading
)

// line is a line that is not blank, or a piece of one that exceeds the limit.
type line struct {
	start, end int
	number     int
	before     boundary
	heading    string
}

func scan(text string, markdown bool, limit int) []line {
	lines := make([]line, 0, strings.Count(text, "\n")+1)
	var doc outline
	afterBlank, afterHeading := false, false
	for start, number := 0, 1; start < len(text); number++ {
		s, rest, _ := strings.Cut(text[start:], "\n")
		next := len(text) - len(rest)
		if strings.TrimSpace(s) == "" {
			afterBlank, start = true, next
			continue
		}
		before := plainBoundary(s, afterBlank)
		if markdown {
			fenced := doc.fence != ""
			isHeading := doc.read(s, rest, afterBlank || number == 1)
			switch {
			case fenced || afterHeading:
				before = none
			case isHeading:
				before = section
			}
			afterHeading = isHeading
		}
		for s != "" {
			n := pieceEnd(s, limit)
			lines = append(lines, line{start, start + n, number, before, doc.trail})
			s, start, before = s[n:], start+n, none
		}
		afterBlank, start = false, next
	}
	return lines
}

func plainBoundary(s string, afterBlank bool) boundary {
	switch {
	case !afterBlank:
		return lineBreak
	case strings.IndexByte(" \t})]", s[0]) >= 0:
		return paragraph
	}
	return topLevel
}

// outline follows the headings and code fences of a Markdown document.
type outline struct {
	fence    string
	headings [6]string
	trail    string
	title    string
}

// maxHeading bounds the bytes kept of a heading, which every chunk below it repeats.
const maxHeading = 200

// read takes in a line that is not blank, and reports whether it is a heading.
func (o *outline) read(s, rest string, startsBlock bool) bool {
	trimmed := strings.TrimSpace(s)
	if o.fence != "" {
		if strings.HasPrefix(trimmed, o.fence) && strings.Trim(trimmed, o.fence[:1]) == "" {
			o.fence = ""
		}
		return false
	}
	if strings.HasPrefix(trimmed, "```") || strings.HasPrefix(trimmed, "~~~") {
		if info := strings.TrimLeft(trimmed, trimmed[:1]); !strings.Contains(info, "`") {
			o.fence = trimmed[:len(trimmed)-len(info)]
		}
		return false
	}
	level, text := heading(s, rest, startsBlock)
	if level == 0 {
		return false
	}
	text = text[:pieceEnd(text, maxHeading)]
	if level == 1 && o.title == "" {
		o.title, text = text, ""
	}
	o.headings[level-1] = text
	clear(o.headings[level:])
	o.trail = strings.Join(strings.Fields(strings.Join(o.headings[:], " ")), " ")
	return true
}

// heading returns the level and text of a heading in either style, or level 0.
func heading(s, rest string, startsBlock bool) (level int, text string) {
	text = strings.TrimLeft(s, "#")
	if level = len(s) - len(text); level >= 1 && level <= 6 && text != "" && (text[0] == ' ' || text[0] == '\t') {
		text = strings.TrimSpace(text)
		if bare := strings.TrimRight(text, "#"); strings.HasSuffix(bare, " ") {
			text = strings.TrimSpace(bare)
		}
		return level, text
	}
	below, _, _ := strings.Cut(rest, "\n")
	if below = strings.TrimSpace(below); startsBlock && len(below) >= 3 {
		for i, rule := range []string{"=", "-"} {
			if strings.Trim(below, rule) == "" {
				return i + 1, strings.TrimSpace(s)
			}
		}
	}
	return 0, ""
}

func isMarkdown(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".md", ".mdx", ".mdc", ".markdown":
		return true
	}
	return false
}

// Title returns a Markdown document's front-matter title or first top-level heading, and
// otherwise the file's name.
func Title(name, text string) string {
	if !isMarkdown(name) {
		return path.Base(name)
	}
	if first, rest, _ := strings.Cut(text, "\n"); strings.TrimSpace(first) == "---" {
		if front, body, ok := strings.Cut(rest, "\n---"); ok {
			for s := range strings.Lines(front) {
				title, ok := strings.CutPrefix(s, "title:")
				if title = strings.Trim(title, " \t\n\"'>|"); ok && title != "" {
					return title[:pieceEnd(title, maxHeading)]
				}
			}
			text = body
		}
	}
	var doc outline
	for afterBlank := true; text != "" && doc.title == ""; {
		var s string
		s, text, _ = strings.Cut(text, "\n")
		blank := strings.TrimSpace(s) == ""
		if !blank {
			doc.read(s, text, afterBlank)
		}
		afterBlank = blank
	}
	if doc.title == "" {
		return path.Base(name)
	}
	return doc.title
}
