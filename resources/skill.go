package resources

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agt/agt/resources/internal/tree"
)

// SkillFile is the file that makes a folder a skill.
const SkillFile = "SKILL.md"

// The format's limits, in characters.
const (
	maxSkillName          = 64
	maxSkillDescription   = 1024
	maxSkillCompatibility = 500
)

// Skill is skills/<name>/SKILL.md, in the Agent Skills format.
type Skill struct {
	Origin Origin `json:"-"`
	// Name is that of the skill's folder, whatever the file says.
	Name          string            `json:"name"`
	Description   string            `json:"description"`
	License       string            `json:"license,omitempty"`
	Compatibility string            `json:"compatibility,omitempty"`
	Metadata      map[string]string `json:"metadata,omitempty"`
	// AllowedTools is what other clients approve ahead. It grants nothing here.
	AllowedTools string `json:"allowed-tools,omitempty"`
	Override     bool   `json:"override,omitempty"`
	// Text is the Markdown that follows the front matter.
	Text string `json:"text"`
	// Files names the bundled files, from the skill's folder. Loading fills it in.
	Files []string `json:"files,omitempty"`
}

// Dir returns the skill's folder, named as [Origin.File] is.
func (s *Skill) Dir() string { return path.Dir(s.Origin.File) }

// ParseSkill reads a SKILL.md. Most are written for other clients, so a break of
// the format is only a warning, as long as the skill has a description.
func ParseSkill(src Source) (*Skill, Diagnostics) {
	s := &Skill{Name: path.Base(path.Dir(src.File))}
	p := newParser(&document{file: src.File}, src.Layer, true)
	if p.readText(src.Data) {
		p.parseSkill(s)
	}
	if err := ValidName(s.Name); err != nil {
		p.errorf(0, "rename the skill's folder", "%v", err)
	}
	var diags Diagnostics
	s.Origin, diags = p.finish(ID{KindSkill, s.Name}, p.root, s.meaning())
	return s, diags
}

// meaning is a hash, since encoding a long text as JSON would take longer than parsing it.
func (s *Skill) meaning() string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %t\x00", s.Metadata, s.Override)
	for _, text := range []string{s.Description, s.License, s.Compatibility, s.AllowedTools, s.Text} {
		hash.Write([]byte(text))
		hash.Write([]byte{0})
	}
	return hex.EncodeToString(hash.Sum(nil))
}

func (p *parser) parseSkill(s *Skill) {
	const example = `start the file with a line of "---", then "name: …" and "description: …", then "---" again`
	head, err := tree.ParseFrontMatter(p.doc.text)
	if err != nil {
		p.errorf(offsetOf(err), example, "%v", err)
		return
	}
	p.root = head.Root
	s.Text = strings.TrimSpace(p.doc.text[head.End:])
	for _, n := range head.Loose {
		p.warnf(n.Start, "put it in quotes", "the value of %s is not valid YAML, and is read as plain text", n.Key)
	}
	p.checkSkillKeys()
	if p.errors > 0 {
		return
	}

	text := func(key string) string {
		if n := p.root.Get(key); n != nil {
			return n.Text
		}
		return ""
	}
	s.Description = text("description")
	s.License = text("license")
	s.Compatibility = text("compatibility")
	s.AllowedTools = text("allowed-tools")
	s.Override = text("override") == "true"
	p.decode(p.root.Get("metadata"), &s.Metadata)

	p.warnIfCutAtHash()
	p.checkSkillName(s.Name)
	p.warnIfLonger("description", maxSkillDescription)
	p.warnIfLonger("compatibility", maxSkillCompatibility)
}

// checkSkillKeys holds the front matter to its schema. Only the lack of a description is an error.
func (p *parser) checkSkillKeys() {
	if n := p.root.Member("override"); n != nil && (n.Text == "true" || n.Text == "false") {
		n.Kind = tree.Bool
	}
	// Claude Code also takes a list here.
	if n := p.root.Member("allowed-tools"); n != nil && n.Kind == tree.Array {
		var tools []string
		for _, item := range n.Children {
			tools = append(tools, item.Text)
		}
		n.Kind, n.Text, n.Children = tree.String, strings.Join(tools, " "), nil
	}
	const hint = "say what the skill does and when to use it: the model chooses by that"
	switch n := p.root.Member("description"); {
	case n == nil:
		p.errorf(0, hint, "the skill has no description")
		return
	case n.Kind == tree.Null || n.Kind == tree.String && n.Text == "":
		p.reject(n, hint, "the description is empty")
		return
	case n.Kind != tree.String:
		p.reject(n, "put it in quotes", "the description must be text, not %s", p.describe(n))
		return
	}
	p.checkFile(skillRule())
	p.errors = 0
	for i := range p.diags {
		p.diags[i].Severity = SeverityWarning
	}
}

func (p *parser) checkSkillName(folder string) {
	n := p.root.Get("name")
	switch {
	case n == nil:
	case n.Text != folder:
		p.warnf(n.Start, "make the two the same", "the name is %q, but the skill goes by that of its folder, %q", n.Text, folder)
	case !isSkillName(folder):
		hint := fmt.Sprintf("use up to %d lower-case letters, digits and single hyphens", maxSkillName)
		p.warnf(n.Start, hint, "other clients may refuse the name %q", folder)
	}
}

// warnIfCutAtHash is for a description such as "Triage issue #12", in which YAML takes the end for a comment.
func (p *parser) warnIfCutAtHash() {
	n := p.root.Get("description")
	rest, isPlain := strings.CutPrefix(p.doc.text[n.Start:], n.Text)
	comment, isCut := strings.CutPrefix(rest, " #")
	if next, _ := utf8.DecodeRuneInString(comment); isPlain && isCut && !unicode.IsSpace(next) {
		p.warnf(n.Start, "put it in quotes", `the description ends at " #", which begins a comment in YAML`)
	}
}

func isSkillName(name string) bool {
	isOther := func(r rune) bool { return !isLower(r) && !isDigit(r) && r != '-' }
	return len(name) <= maxSkillName && !strings.ContainsFunc(name, isOther) && !strings.Contains("-"+name+"-", "--")
}

func (p *parser) warnIfLonger(key string, limit int) {
	n := p.root.Get(key)
	if n == nil {
		return
	}
	if length := utf8.RuneCountInString(n.Text); length > limit {
		p.warnf(n.Start, "move the details into the text below", "%s has %d characters, and the format allows %d", key, length, limit)
	}
}
