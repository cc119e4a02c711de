package engine

import (
	"cmp"
	"slices"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Skills lists and reads skills. It is static. [Resources.Edit] saves and deletes them.
type Skills struct{ engine *Engine }

// Skills returns the skill service.
func (e *Engine) Skills() Skills { return Skills{e} }

// SkillInfo describes a skill.
type SkillInfo struct {
	layering.Entry
	Description string `json:"description"`
	// Agents names the agents that list the skill.
	Agents []string `json:"agents"`
	// Skill is nil if the skill is not valid.
	Skill *resources.Skill `json:"-"`
}

// List returns the skills that are resources, valid or not, sorted by name.
func (s Skills) List() []SkillInfo {
	snapshot := s.engine.Snapshot()
	infos := []SkillInfo{}
	for _, entry := range snapshot.Entries {
		if entry.Kind == resources.KindSkill {
			infos = append(infos, skillInfo(snapshot, entry, snapshot.Skills[entry.Name]))
		}
	}
	return infos
}

// Unlisted returns the usable skills in other clients' folders that no agent
// lists, sorted by name. Each becomes a resource when an agent does.
func (s Skills) Unlisted() []SkillInfo {
	snapshot := s.engine.Snapshot()
	infos := []SkillInfo{}
	for _, skill := range snapshot.UnlistedSkills() {
		id := resources.ID{Kind: resources.KindSkill, Name: skill.Name}
		entry := layering.Entry{ID: id, Layer: skill.Origin.Layer, File: skill.Origin.File, Valid: true}
		infos = append(infos, skillInfo(snapshot, entry, skill))
	}
	return infos
}

// Get returns a valid skill of either list. For one that is not valid, the error is the diagnostics that say why.
func (s Skills) Get(name string) (SkillInfo, error) {
	all := append(s.List(), s.Unlisted()...)
	i := slices.IndexFunc(all, func(info SkillInfo) bool { return info.Name == name && info.Skill != nil })
	if i >= 0 {
		return all[i], nil
	}
	_, err := s.engine.Resources().Find(resources.KindSkill, name)
	return SkillInfo{}, cmp.Or[error](err, resources.CodeChanged.Errorf("skill %s changed while it was read", name))
}

func skillInfo(snapshot *layering.Snapshot, entry layering.Entry, skill *resources.Skill) SkillInfo {
	info := SkillInfo{Entry: entry, Agents: []string{}, Skill: skill}
	if skill != nil {
		info.Description = resources.Mask(skill.Description)
	}
	for _, user := range snapshot.Dependents(entry.ID) {
		info.Agents = append(info.Agents, user.Name)
	}
	return info
}
