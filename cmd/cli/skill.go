package cli

import (
	"strings"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

type skillCmd struct {
	List    skillListCmd    `cmd:"" help:"List skills, with the agents that have each." example:"agt skill list"`
	Show    skillShowCmd    `cmd:"" help:"Show a skill's text and files." example:"agt skill show release-notes"`
	Delete  skillDeleteCmd  `cmd:"" help:"Move a skill and its files to the trash." example:"agt skill delete release-notes"`
	Install skillInstallCmd `cmd:"" help:"Put the setup skill where Codex and Claude Code look for it." example:"agt skill install --global"`
}

type skillListCmd struct{}

func (skillListCmd) Run(a *app, e *engine.Engine) error {
	skills, unlisted := e.Skills().List(), e.Skills().Unlisted()
	return a.print(map[string][]engine.SkillInfo{"skills": skills, "unlisted": unlisted}, func(p *render.Printer) {
		if len(skills) == 0 {
			a.err.Line("No skills yet. Each is a folder in .ctx/skills, with a SKILL.md.")
		} else {
			table := p.Table("SKILL", "FOLDER", "AGENTS", "DESCRIPTION")
			for _, s := range skills {
				folder := strings.TrimSuffix(s.File, "/"+s.Name+"/"+resources.SkillFile)
				table.Row(p.Bold(s.Name), folder, strings.Join(s.Agents, ", "), describe(p, s.Entry, s.Description))
			}
			table.Flush()
		}
		var names []string
		for _, s := range unlisted {
			names = append(names, s.Name)
		}
		if len(names) > 0 {
			a.err.Line("An agent can also list these, from other clients' folders: %s", strings.Join(names, ", "))
		}
	})
}

type skillShowCmd struct {
	Name string `arg:"" predictor:"skill" help:"The skill."`
}

func (c skillShowCmd) Run(a *app, e *engine.Engine) error {
	info, err := e.Skills().Get(c.Name)
	if err != nil {
		return err
	}
	skill := info.Skill
	err = a.show(info.Entry, skill, nil, func(row addRow) {
		row("description", strings.Join(strings.Fields(skill.Description), " "))
		row("agents", strings.Join(info.Agents, ", "))
		row("license", skill.License)
		row("compatibility", skill.Compatibility)
		if skill.AllowedTools != "" {
			row("allowed-tools", skill.AllowedTools+" (grants nothing in agt)")
		}
		label := "bundled"
		for _, file := range skill.Files {
			row(label, file)
			label = ""
		}
	})
	if err != nil || a.JSON || skill.Text == "" {
		return err
	}
	a.out.Line("\n%s", resources.Mask(skill.Text))
	return nil
}

type skillDeleteCmd struct {
	Name string `arg:"" predictor:"skill" help:"The skill."`
	deleteFlags
}

func (c skillDeleteCmd) Run(a *app, e *engine.Engine) error {
	return c.delete(a, e, resources.KindSkill, c.Name)
}
