package builtin

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/layering/gitignore"
	"github.com/agt/agt/resources"
)

// SkillTool is the name of the tool that reads skills.
const SkillTool = "skill.read"

// maxListedFiles is how many of a skill's files a model is told of.
const maxListedFiles = 100

func (h Host) skillTool() tool.Tool {
	return tool.Tool{
		Name:        SkillTool,
		Description: "Read the instructions of one of your skills, or with path, a file that comes with it.",
		InputSchema: object(`"name"`, `"name":{"type":"string","minLength":1,"description":"The skill's name"},
"path":{"type":"string","description":"A file's path from the skill's folder, such as references/forms.md"},`+lineProperties),
		Needs: needs(resources.ReadOnly),
		Run:   typed(h.readSkill),
	}
}

type skillArgs struct {
	Name string `json:"name"`
	Path string `json:"path"`
	lineRange
}

func (h Host) readSkill(_ context.Context, call tool.Call, in skillArgs) (tool.Result, error) {
	skill, err := h.findSkill(in.Name)
	if err != nil {
		return tool.Result{}, err
	}
	name, err := local(in.Path)
	if err != nil {
		return tool.Result{}, err
	}
	// The instructions are those that were loaded, to which a run is pinned.
	text, afterword := skill.Text+"\n", describeBundle(skill)
	if name != "." && name != resources.SkillFile {
		afterword = ""
		text, err = h.readBundled(skill, name)
		if err != nil {
			return tool.Result{}, err
		}
	}
	p, err := in.of(h.shown(text, name), room{bytes: budget(call) - len(afterword), asJSON: !call.ForModel})
	if err != nil {
		return tool.Result{}, err
	}
	if p.StartLine > 1 {
		afterword = ""
	}
	return result(cmp.Or(p.text+p.continuation(), "[the file is empty]")+afterword, struct {
		Name  string   `json:"name"`
		Text  string   `json:"text"`
		Files []string `json:"files,omitempty"`
		page
	}{skill.Name, p.text, skill.Files[:min(len(skill.Files), maxListedFiles)], p})
}

func (h Host) findSkill(name string) (*resources.Skill, error) {
	var known []string
	for _, skill := range h.Skills {
		if skill.Name == name {
			return skill, nil
		}
		known = append(known, skill.Name)
	}
	hint := cmp.Or(resources.Suggest(name, known), "the system prompt lists your skills")
	if len(known) == 0 {
		hint = "only an agent that lists a skill in `skills` can read it"
	}
	return nil, resources.CodeNotFound.Errorf("you have no skill named %q", name).WithHint(hint)
}

// describeBundle tells a model which files come with a skill.
func describeBundle(skill *resources.Skill) string {
	if len(skill.Files) == 0 {
		return ""
	}
	var out strings.Builder
	out.WriteString("\n[Files of this skill, which " + SkillTool + " reads by path.")
	if skill.Origin.Layer != resources.LayerGlobal {
		out.WriteString(" In the project they are in " + skill.Dir() + ".")
	}
	out.WriteString("]\n")
	for _, file := range skill.Files[:min(len(skill.Files), maxListedFiles)] {
		out.WriteString(printable(file) + "\n")
	}
	if more := len(skill.Files) - maxListedFiles; more > 0 {
		fmt.Fprintf(&out, "[and %d more]\n", more)
	}
	return out.String()
}

// readBundled reads a file under the rules of workspace.read, as if by a binding whose root is the skill's folder.
func (h Host) readBundled(skill *resources.Skill, name string) (string, error) {
	w, err := h.openSkill(skill)
	if err != nil {
		return "", err
	}
	defer w.close()
	file, err := w.resolve(name, func(file string) string {
		inSkill := "/" + strings.TrimPrefix(file, w.base+"/")
		switch {
		case strings.Contains(inSkill, "/."):
			return "is hidden, and so is no part of the skill"
		case w.ignore.match(file) != "":
			return "is ignored by git, and so is no part of the skill"
		}
		return w.untouchable(file)
	})
	if err != nil {
		return "", err
	}
	_, text, err := w.loadText(name, file)
	if resources.CodeOf(err) == resources.CodeNotFound {
		sameBase := slices.IndexFunc(skill.Files, func(other string) bool { return path.Base(other) == path.Base(name) })
		hint := cmp.Or(resources.Suggest(name, skill.Files), "leave out path to see which it has")
		if sameBase >= 0 {
			hint = fmt.Sprintf("did you mean %q?", skill.Files[sameBase])
		}
		return "", resources.CodeNotFound.Errorf("skill %s has no file %q", skill.Name, name).WithHint(hint)
	}
	return text, err
}

// openSkill returns a workspace that is confined to a skill's folder.
func (h Host) openSkill(skill *resources.Skill) (*workspace, error) {
	if skill.Origin.Layer != resources.LayerGlobal {
		// Like every resource, a skill comes from the project itself, also for a run in another checkout.
		h.Root = h.main()
		rootOnly, _ := json.Marshal(config{Root: skill.Dir()})
		return h.open(tool.Call{Config: rootOnly})
	}
	w, err := Host{Root: filepath.FromSlash(skill.Dir()), Environ: h.Environ}.open(tool.Call{})
	if err != nil {
		return nil, err
	}
	// A repository of dotfiles around the global folder often ignores everything.
	w.ignore.byFolder[w.dir] = gitignore.Rules{}.Enter(w.dir, w.dir)
	return w, nil
}
