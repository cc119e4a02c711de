package manage

import "github.com/agt/agt/resources"

// Rewrite returns text with the changes of w made to it, in place of the
// resource's file. An empty text stands for a new resource. It writes nothing,
// and does not validate the result.
func (m *Manager) Rewrite(text string, w Write) (string, error) {
	d, err := m.newDraft(w.Target)
	if err != nil {
		return "", err
	}
	d.ID = resources.ID{Kind: w.Kind, Name: w.Name}
	data := []byte(text)
	if text == "" {
		file := d.project.File(d.Layer, w.Kind.Info().Folder, "new.toml")
		if data, err = w.newText(d, file); err != nil {
			return "", err
		}
	}
	data, err = resources.EditTOML(data, w.Edits...)
	if err == nil && w.Kind == resources.KindAgent {
		data, err = w.editAgent(d, data)
	}
	return string(data), err
}

// declaredName returns the name that a TOML text gives its resource. A text that
// gives none gets a stand-in, under which its errors are then reported.
func declaredName(kind resources.Kind, text []byte) string {
	src := resources.Source{File: "unnamed.toml", Data: text}
	var name string
	switch kind {
	case resources.KindAgent:
		agent, _ := resources.ParseAgent(src)
		name = agent.Name
	case resources.KindTool:
		binding, _ := resources.ParseBinding(src)
		name = binding.Name
	case resources.KindSchedule:
		schedule, _ := resources.ParseSchedule(src)
		name = schedule.Name
	case resources.KindTest:
		test, _ := resources.ParseTest(src)
		name = test.Name
	}
	return name
}
