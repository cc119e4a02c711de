package resources

import (
	"fmt"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"
)

func skillOf(text string) (*Skill, Diagnostics) {
	return ParseSkill(Source{File: ".ctx/skills/pdf/SKILL.md", Layer: LayerProject, Data: []byte(text)})
}

func TestSkillsAsPeopleWriteThem(t *testing.T) {
	for _, c := range []struct{ name, head, description, problem string }{
		{"plain", "name: pdf\ndescription: Reads PDFs.", "Reads PDFs.", ""},
		{"folded", "name: pdf\ndescription: >\n  Reads\n  PDFs.\n# why\nlicense: MIT", "Reads PDFs.", ""},
		{"quoted", "name: 'pdf'\ndescription: \"Use when: PDFs\"", "Use when: PDFs", ""},
		{"numbers and lists", "name: pdf\ndescription: x\nmetadata:\n  version: 1.0\nallowed-tools:\n- Read\n- Bash", "x", ""},
		{"a colon", "name: pdf\ndescription: Use when: PDFs\n  come", "Use when: PDFs come", "3:14: warning: the value of description is not valid YAML"},
		{"a hash", "name: pdf\ndescription: Reads form #12.", "Reads form", `3:14: warning: the description ends at " #"`},
		{"a comment", "name: pdf\ndescription: Reads PDFs. # why", "Reads PDFs.", ""},
		{"another name", "name: PDF Tools\ndescription: x", "x", `2:7: warning: the name is "PDF Tools"`},
		{"no name", "description: x", "x", `1:1: warning: missing key "name"`},
		{"another client's key", "name: pdf\ndescription: x\nmodel: opus", "x", `4:1: warning: unknown key "model"`},
		{"nested metadata", "name: pdf\ndescription: x\nmetadata:\n  é: [a]", "x", "5:6: warning: metadata.é must be a string"},
		{"long", "name: pdf\ndescription: " + strings.Repeat("é", 1025), strings.Repeat("é", 1025), "3:14: warning: description has 1025"},
		{"no description", "name: pdf", "", "1:1: error: the skill has no description"},
		{"empty description", "name: pdf\ndescription:", "", "3:13: error: the description is empty"},
		{"a list for a description", "name: pdf\ndescription: [to do]", "", "3:14: error: the description must be text"},
		{"a key twice", "name: pdf\nname: pdf", "", `3:1: error: the key "name" is given twice`},
		{"prose", "Reads PDFs.", "", "2:1: error: write each setting"},
		{"endless", strings.Repeat("# x\n", 20000), "", "1:1: error: the front matter does not end within 64 KiB"},
	} {
		t.Run(c.name, func(t *testing.T) {
			skill, problems := skillOf("---\n" + c.head + "\n---\n\nText.\n")
			if skill.Name != "pdf" || skill.Description != c.description {
				t.Errorf("got %q, described as %q", skill.Name, skill.Description)
			}
			if len(problems) != min(len(c.problem), 1) || !strings.Contains(problems.Error(), c.problem) {
				t.Errorf("want %q, got:\n%v", c.problem, problems)
			}
		})
	}
}

func TestSkillVersionFollowsMeaning(t *testing.T) {
	const clean = "---\nname: pdf\ndescription: Reads.\n---\nOne.\n---\nTwo.\n"
	want, _ := skillOf(clean)
	if want.Text != "One.\n---\nTwo." {
		t.Fatalf("text: %q", want.Text)
	}
	for text, same := range map[string]bool{
		"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"):          true,
		"\n" + strings.Replace(clean, "Reads.", "'Reads.' # ok", 1): true,
		strings.Replace(clean, "Reads.", "Writes.", 1):              false,
		strings.Replace(clean, "Two.", "Three.", 1):                 false,
	} {
		got, problems := skillOf(text)
		if len(problems) > 0 || (got.Origin.Version == want.Origin.Version) != same {
			t.Errorf("%q: same version should be %t; %v", text, same, problems)
		}
	}
}

// Simple values do not go through the YAML library, and must come out as if they had.
func TestSkillValuesAgreeWithYAML(t *testing.T) {
	pieces := []string{"a", "Null", " ", ":", "#", "'", `"`, "[", "]", "-", "é", "\t", "\n  ", ",", "|", "&", "*", "%", "1"}
	checkSeeded(t, 2000, func(rt *rapid.T) {
		value := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 6).Draw(rt, "value"), "")
		head := fmt.Sprintf("name: pdf\ndescription: x\nlicense: %s\n", value)
		skill, _ := skillOf("---\n" + head + "---\n")
		var want struct{ License string }
		if yaml.Unmarshal([]byte(head), &want) == nil && skill.License != strings.TrimSpace(want.License) {
			rt.Fatalf("%q: got %q, want %q", value, skill.License, want.License)
		}
	})
}
