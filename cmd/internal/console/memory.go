package console

import (
	"net/http"
	"strings"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

const notesPerPage = 20

// noteList is the page of what agents have saved for later runs.
type noteList struct {
	Notes slice[engine.Note]
	// Agents are the choices of the filter: each agent that has saved a note, and the one that is selected.
	Agents       []string
	Agent, Query string
	// Address is the page's own.
	Address string
}

func (c *Console) listNotes(r *http.Request) (page, error) {
	list := noteList{Agent: r.FormValue("agent"), Query: r.FormValue("q"), Address: r.URL.RequestURI()}
	notes, err := c.engine.Memory().List(r.Context(), "")
	words := strings.Fields(strings.ToLower(list.Query))
	var matching []engine.Note
	for _, note := range notes {
		list.Agents = append(list.Agents, note.Agent)
		if (list.Agent == "" || note.Agent == list.Agent) && hasWords(note.Text, words) {
			matching = append(matching, note)
		}
	}
	list.Agents = without(union(list.Agents, []string{list.Agent}), []string{""})
	list.Notes = sliceOf(matching, notesPerPage, r.URL)
	return page{template: "memory", Section: "memory", Title: "Memory", Data: list}, err
}

// hasWords reports whether a text has each of the words, which are in lower case.
func hasWords(text string, words []string) bool {
	text = strings.ToLower(text)
	for _, word := range words {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}

// deleteNote needs no revision. A note's id is derived from its text, so the id always means the text that was shown.
func (c *Console) deleteNote(r *http.Request) (page, error) {
	_, err := c.engine.Memory().Delete(r.Context(), r.PathValue("id"))
	switch {
	case resources.CodeOf(err) == resources.CodeNotFound:
		c.notify("That note had already gone.")
	case err != nil:
		return page{}, err
	default:
		c.notify("Deleted the note. The runs that saved or found it still show its text, until they are pruned.")
	}
	return redirect(ownPage(r.FormValue("back")))
}
