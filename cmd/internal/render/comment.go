package render

import (
	"fmt"
	"regexp"
	"strings"
)

const (
	// maxCommentBytes lets two reports share one GitHub comment, which takes 65,536 characters.
	maxCommentBytes = 30_000
	maxBlockBytes   = 3000
	maxCodeWidth    = 400
)

// Comment is a report in Markdown that is short enough to post on a pull request.
// Text that agt did not write must go through [Code] or [DiffBlock], inside
// which GitHub acts on no HTML, link or mention.
type Comment struct {
	text    strings.Builder
	leftOut int
}

// Add appends a part whole. Once one does not fit, it and all later ones are left out.
func (c *Comment) Add(part string) {
	if c.leftOut > 0 || c.text.Len()+len(part) > maxCommentBytes {
		c.leftOut++
		return
	}
	c.text.WriteString(part)
}

// Finish returns the Markdown. command is the one that shows what was left out.
func (c *Comment) Finish(command string) string {
	text := strings.TrimRight(c.text.String(), "\n") + "\n"
	if c.leftOut > 0 {
		text += fmt.Sprintf("\n%d more did not fit here. %s shows all.\n", c.leftOut, Code(command))
	}
	// The blank line separates it from a report that is appended to it.
	return text + "\n"
}

// Code returns text as a code span of one line, cut if it is long.
func Code(text string) string {
	text, fence := fenced(Escape(Brief(text, maxCodeWidth)), "`")
	if strings.Contains(text, "`") || text == "" {
		text = " " + text + " "
	}
	return fence + text + fence
}

// DiffBlock returns a diff as a code block, cut if it is long. It must begin a line, outside any list.
func DiffBlock(diff string) string {
	diff = strings.TrimSuffix(Escape(diff), "\n")
	if len(diff) > maxBlockBytes {
		diff = strings.ToValidUTF8(diff[:maxBlockBytes], "") + "\n… (cut)"
	}
	diff, fence := fenced(diff, "```")
	return fence + "diff\n" + diff + "\n" + fence + "\n"
}

// fenced returns the text, and a fence that is longer than any run of backticks in it. It first
// shortens very long runs, because GitHub does not recognise a fence beyond a certain length.
func fenced(text, fence string) (string, string) {
	const longest = 20
	if run := strings.Repeat("`", longest); strings.Contains(text, run) {
		text = regexp.MustCompile(run+"+").ReplaceAllString(text, run+"…")
	}
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return text, fence
}
