package console

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

func overrideLink(id resources.ID) string { return "/override" + resourceLink(id) }

// newOverride opens the editor on a copy of a shared layer's resource, which is to replace it in this project.
func (c *Console) newOverride(r *http.Request) (page, error) {
	id := pathID(r)
	file, err := c.engine.Resources().Read(engine.EditTarget{Kind: id.Kind, Name: id.Name})
	if err != nil {
		return page{}, err
	}
	if !canOverride(file) {
		return redirect(resourceLink(file.ID))
	}
	text, err := overriding(file)
	if server := r.FormValue("attach"); server != "" && err == nil {
		target := engine.EditTarget{Kind: file.Kind, Name: file.Name}
		text, err = c.engine.Resources().Rewrite(text, engine.EditKeys{Target: target, Add: engine.EditLists{MCPs: []string{server}}})
	}
	ed := editor{ID: file.ID, Overrides: true, Text: text}
	c.check(r.Context(), &ed)
	return c.editorPage(r, ed, nil), err
}

// canOverride reports whether a resource can be overridden by a copy of its file. It must belong to a
// shared layer. What the layer's config file defines is overridden in the project's config file instead.
func canOverride(file engine.ResourceText) bool {
	return file.Layer.Shared() != "" && !strings.HasSuffix(file.File, "/"+file.Layer.Shared()+"/config.toml")
}

// overriding returns the text of a layer's file, changed to work as the project's override of it.
func overriding(file engine.ResourceText) (string, error) {
	// ${layer} stands for the folder of the file's own layer. In the copy that is the
	// project's folder, so paths must lead from there into the shared layer.
	text := strings.ReplaceAll(file.Text, "${layer}", "${layer}/"+string(file.Layer))
	hasOverrideKey := regexp.MustCompile(`(?m)^\s*"?override"?\s*:`).MatchString(text)
	switch {
	case file.Kind.Info().Pattern == "*.toml":
		edited, err := resources.EditTOML([]byte(text), resources.Set(true, string(file.Kind), "override"))
		return string(edited), err
	case file.Kind == resources.KindSkill:
		return withFrontMatter(text, "override", "true"), nil
	case file.Kind == resources.KindMCP && !hasOverrideKey:
		return insertAfter(text, `"(command|url)"\s*:\s*"(\\.|[^"\\])*"`, `, "override": true`), nil
	case file.Kind == resources.KindProfile:
		return insertAfter(text, `\bagent\s*=\s*\{`, " override = true,"), nil
	}
	return text, nil
}

// insertAfter inserts addition after the first match of a pattern. With no match it returns
// the text unchanged, and the editor's check then tells the person what is missing.
func insertAfter(text, pattern, addition string) string {
	match := regexp.MustCompile(pattern).FindStringIndex(text)
	if match == nil {
		return text
	}
	return text[:match[1]] + addition + text[match[1]:]
}
