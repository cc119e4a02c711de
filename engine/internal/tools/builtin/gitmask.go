package builtin

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/secret"
)

// maskDiff masks the credentials in the parts of a diff that are about files of settings.
func (g *git) maskDiff(ctx context.Context, diff string, changes []change) string {
	settings := slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return !holdsSettings(c.Path) })
	if len(settings) == 0 {
		return diff
	}
	var out strings.Builder
	// masks is nil in the part of any other file. A hunk may show a value
	// without the flag above it, so the masks come from the whole versions.
	var masks map[string]string
	for line := range strings.Lines(diff) {
		switch {
		case strings.HasPrefix(line, "diff --git "):
			masks = g.masksOfFiles(line, settings)
		case masks == nil:
		case strings.HasPrefix(line, "index "):
			for blob := range strings.SplitSeq(strings.Fields(line)[1], "..") {
				text, _ := g.run(ctx, maxFileBytes, "cat-file", "blob", blob) // a file's present text is no blob
				addMasks(masks, text)
			}
		default:
			content := strings.TrimSpace(line[1:])
			if masked, ok := masks[content]; ok {
				line = strings.Replace(line, content, masked, 1)
			}
			line = line[:1] + secret.RedactWritten(line[1:])
		}
		out.WriteString(line)
	}
	return out.String()
}

// masksOfFiles returns the masks for the present text of the files that a diff's header names, or nil if it names none.
func (g *git) masksOfFiles(header string, files []change) map[string]string {
	var masks map[string]string
	for _, c := range files {
		if !strings.Contains(header, path.Base(c.Path)) {
			continue
		}
		if masks == nil {
			masks = map[string]string{}
		}
		if _, err := g.root.Stat(c.Path); err == nil {
			data, _, _ := g.load(c.Path, c.Path)
			addMasks(masks, string(data))
		}
	}
	return masks
}

// addMasks records each line of text that holds a credential, with its masked form.
func addMasks(masks map[string]string, text string) {
	masked := strings.Split(secret.RedactWritten(text), "\n")
	for i, line := range strings.Split(text, "\n") {
		if line != masked[i] {
			masks[strings.TrimSpace(line)] = strings.TrimSpace(masked[i])
		}
	}
}
