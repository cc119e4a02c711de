package manage

import (
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/secret"
	"github.com/agt/agt/resources"
)

// keepCredentials is [unmask] for a file whose keys were set one by one, to
// values that may have been read masked. An agent's prose gets its credentials
// back. Any other value that would lose one is refused.
func keepCredentials(kind resources.Kind, file string, data, old []byte) ([]byte, error) {
	oldText, _ := resources.DecodeText(old) // it has been parsed
	shownText := mask(oldText)
	if shownText == oldText {
		return data, nil
	}
	if kind == resources.KindAgent {
		var err error
		if data, err = unmaskAgent(file, data, old, []byte(shownText)); err != nil {
			return nil, err
		}
	}
	text, _ := resources.DecodeText(data)
	if strings.Count(text, secret.Asterisks) <= strings.Count(oldText, secret.Asterisks) {
		return data, nil
	}
	for line := range strings.Lines(text) {
		if strings.Contains(line, secret.Asterisks) && !strings.Contains(oldText, line) {
			return nil, wouldLoseCredential(file, mask(line))
		}
	}
	return data, nil
}

func unmaskAgent(file string, data, oldData, shownData []byte) ([]byte, error) {
	parse := func(data []byte) *resources.Agent {
		agent, _ := resources.ParseAgent(resources.Source{File: file, Data: data}) // the plan's check reports problems
		return agent
	}
	next, old, shown := parse(data), parse(oldData), parse(shownData)
	var edits []resources.Edit
	if text := unmaskProse(next.Description, old.Description, shown.Description); text != next.Description {
		edits = append(edits, resources.Set(text, "agent", "description"))
	}
	if text := unmaskProse(next.Prompt.System, old.Prompt.System, shown.Prompt.System); text != next.Prompt.System {
		edits = append(edits, resources.Set(text, "prompt", "system"))
	}
	return resources.EditTOML(data, edits...)
}

// unmaskProse restores the credentials in text. shown is old with its credentials masked, and text is
// an edit of shown. Asterisks stay wherever it is not certain what they stand for.
func unmaskProse(text, old, shown string) string {
	oldLines, shownLines := strings.Split(old, "\n"), strings.Split(shown, "\n")
	if len(oldLines) != len(shownLines) {
		return text
	}
	lines := strings.Split(text, "\n")
	originals := map[string][]string{}
	for i, line := range shownLines {
		if strings.Contains(line, secret.Asterisks) {
			originals[line] = append(originals[line], oldLines[i])
		}
	}
	count := map[string]int{}
	for _, line := range lines {
		count[line]++
	}
	// The credentials of the lines that are gone may now be on changed lines.
	moved := map[string][]string{}
	for line, olds := range originals {
		if count[line] == 0 {
			for _, old := range olds {
				addByLabel(moved, old, line)
			}
		}
	}
	for i, line := range lines {
		if olds := originals[line]; len(olds) == 0 {
			lines[i] = restoreByLabel(line, moved)
		} else if len(olds) == count[line] {
			lines[i] = olds[0]
			originals[line] = olds[1:]
			count[line]--
		}
	}
	return strings.Join(lines, "\n")
}

// addByLabel files each credential of a line under the word that stands before it.
func addByLabel(credentials map[string][]string, line, shown string) {
	pieces := strings.Split(shown, secret.Asterisks)
	rest := strings.TrimPrefix(line, pieces[0])
	for i, after := range pieces[1:] {
		var credential string
		if i == len(pieces)-2 {
			credential = strings.TrimSuffix(rest, after)
		} else {
			credential, rest, _ = strings.Cut(rest, after)
		}
		label := lastWord(pieces[i])
		if !slices.Contains(credentials[label], credential) {
			credentials[label] = append(credentials[label], credential)
		}
	}
}

func restoreByLabel(line string, credentials map[string][]string) string {
	pieces := strings.Split(line, secret.Asterisks)
	restored := pieces[0]
	for i, after := range pieces[1:] {
		credential := secret.Asterisks
		if candidates := credentials[lastWord(pieces[i])]; len(candidates) == 1 {
			credential = candidates[0]
		}
		restored += credential + after
	}
	// An edit must not bring a credential into view.
	if resources.Mask(restored) != line {
		return line
	}
	return restored
}

func lastWord(text string) string {
	text = strings.TrimRight(text, " \t")
	return text[strings.LastIndexAny(text, " \t")+1:]
}
