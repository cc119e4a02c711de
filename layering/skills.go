package layering

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/agt/agt/resources"
)

// skillTool is the built-in tool that an agent gets with its skills.
const skillTool = "skill.read"

// ClientSkillDirs names the folders in which other clients keep a project's skills, in the
// order in which they are searched. Only the skills there that an agent lists are resources.
func (Project) ClientSkillDirs() []string { return []string{".agents/skills", ".claude/skills"} }

// scanSkill defines the skill in a folder, and reports whether there is one.
func (s *scanner) scanSkill(dir string) bool {
	id := resources.ID{Kind: resources.KindSkill, Name: path.Base(dir)}
	file := dir + "/" + resources.SkillFile
	bundle, err := s.bundle(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false
	case err != nil:
		s.defineBroken(id, file, resources.Diagnostics{unreadable(file, err)})
		return true
	}
	defined := len(s.definitions)
	src, ok := s.open(id, file)
	if !ok {
		return len(s.definitions) > defined
	}
	parsed, ds := parseCached(s.cache, nil, src, resources.ParseSkill)
	skill := *parsed
	skill.Files = slices.DeleteFunc(bundle, func(name string) bool { return name == resources.SkillFile })
	d := s.define(id, &skill, &skill.Origin, ds)
	d.override = skill.Override
	d.namePath = []string{"name"}
	for _, name := range skill.Files {
		d.include(dir+"/"+name, name)
	}
	d.Bundled = d.Files[1:]
	return true
}

// scanOwnSkill scans an entry of a layer's skills folder, and warns if it looks like a misnamed skill.
func (s *scanner) scanOwnSkill(entry string) {
	if s.scanSkill(entry) {
		return
	}
	const why = "a skill is a folder with a file named " + resources.SkillFile
	if path.Ext(entry) == ".md" && !strings.EqualFold(stem(entry), "readme") {
		s.notLoaded(entry, why, "move it to "+path.Join(path.Dir(entry), "NAME", resources.SkillFile))
	}
	for _, name := range s.glance(entry) {
		if strings.EqualFold(name, resources.SkillFile) {
			s.notLoaded(path.Join(entry, name), why, "write its name in those letters")
		}
	}
}

// scanClientSkills defines the skills that agents list, and that only another client's folder has.
func (s *scanner) scanClientSkills() {
	listed := map[string][]string{}
	settled := map[string]bool{}
	for _, d := range s.definitions {
		if agent, ok := d.value.(*resources.Agent); ok {
			listed[d.Name] = agent.Skills // A higher layer's agent comes later, and replaces the list.
		} else if d.Kind == resources.KindSkill && d.Layer != resources.LayerGlobal {
			settled[d.Name] = true
		}
	}
	for _, agent := range slices.Sorted(maps.Keys(listed)) {
		for _, name := range listed[agent] {
			if !settled[name] {
				s.scanClientSkill(name)
			}
			settled[name] = true
		}
	}
}

func (s *scanner) scanClientSkill(name string) {
	for _, dir := range s.project.ClientSkillDirs() {
		if s.scanSkill(path.Join(dir, name)) {
			return
		}
		s.missing = append(s.missing, path.Join(dir, name, resources.SkillFile))
	}
}

// admitSkills checks the skills that an agent lists.
func (r *resolver) admitSkills(d *definition, agent *resources.Agent) {
	for i, name := range agent.Skills {
		at := item("agent", "skills", i)
		if target := r.effective[resources.ID{Kind: resources.KindSkill, Name: name}]; target != nil {
			r.use(d, at, target)
		} else if !r.shared {
			hint := cmp.Or(r.suggest("skill", name), "add it in one of those places, or take it off the list")
			d.errorf(at, hint, "unknown skill %q: there is no %s", name, r.placesOfSkill(name))
		}
	}
	if len(agent.Skills) > 0 {
		r.warnIfTaken(d, []string{"agent", "skills"}, skillTool)
	}
}

// warnIfTaken warns that an agent does not get a built-in tool, because a tool of the project has its name.
func (r *resolver) warnIfTaken(d *definition, at []string, tool string) {
	if own := r.effective[resources.ID{Kind: resources.KindTool, Name: tool}]; own != nil {
		own.quoted = true
		d.warnf(at, "rename that tool", "the agent does not get the built-in tool %s: the tool at %s has that name", tool, own.position())
	}
}

func (r *resolver) placesOfSkill(name string) string {
	folder := resources.KindSkill.Info().Folder
	own := r.project.File(resources.LayerProject, folder, name, resources.SkillFile)
	others := r.project.ClientSkillDirs()
	if r.project.UseGlobal {
		others = append(others, r.project.File(resources.LayerGlobal, folder))
	}
	last := len(others) - 1
	return fmt.Sprintf("%s, nor one in %s or %s", own, join(others[:last]), others[last])
}

// clientSkillNames lists the folders in other clients' folders of skills.
func (s *scanner) clientSkillNames() (names []string) {
	for _, dir := range s.project.ClientSkillDirs() {
		names = append(names, visible(s.glance(dir))...)
	}
	return names
}

// UnlistedSkills reads from the disk the skills in other clients' folders whose names no skill of the
// snapshot has. They are no resources until an agent lists them. Those that cannot be used are left out.
func (s *Snapshot) UnlistedSkills() []*resources.Skill {
	scan := s.Project.newScanner(newDisk(s.Project), &cache{})
	for _, name := range slices.Compact(slices.Sorted(slices.Values(scan.clientSkillNames()))) {
		if !s.defines(resources.ID{Kind: resources.KindSkill, Name: name}) {
			scan.scanClientSkill(name)
		}
	}
	var skills []*resources.Skill
	for _, d := range scan.definitions {
		if !d.diagnostics.HasErrors() {
			skills = append(skills, d.value.(*resources.Skill))
		}
	}
	return skills
}

// SkillsOf returns the skills that an agent lists, in its order. agent may be nil.
func (s *Snapshot) SkillsOf(agent *resources.Agent) (skills []*resources.Skill) {
	if agent == nil {
		return nil
	}
	for _, name := range agent.Skills {
		if skill := s.Skills[name]; skill != nil {
			skills = append(skills, skill)
		}
	}
	return skills
}
