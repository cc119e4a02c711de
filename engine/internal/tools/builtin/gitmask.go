package builtin

import (
	"context"
	"path"
	"strings"
)

// maskDiff masks the credentials that a hunk shows too little of to tell them by: a value in a
// file of settings without the flag above it, or one line of a credential that has several.
// It finds them in the whole versions of the files, and reads those only if there can be any.
func (g *git) maskDiff(ctx context.Context, diff string, changes []change) string {
	showsLine := g.host.secrets().HasLineIn(diff)
	var files []string
	for _, c := range changes {
		if showsLine || holdsSettings(c.Path) {
			files = append(files, c.Path)
		}
	}
	if len(files) == 0 {
		return diff
	}
	var out strings.Builder
	var part partMasks
	for line := range strings.Lines(diff) {
		switch {
		case strings.HasPrefix(line, "diff --git "):
			part = g.masksOfPart(line, files)
		case len(part.files) == 0:
		case strings.HasPrefix(line, "index "):
			for blob := range strings.SplitSeq(strings.Fields(line)[1], "..") {
				text, _ := g.run(ctx, maxFileBytes, "cat-file", "blob", blob) // a file's present text is no blob
				part.add(g.host, text)
			}
		default:
			line = part.mask(line)
		}
		out.WriteString(line)
	}
	return out.String()
}

// partMasks masks the part of a diff that follows one "diff --git" header.
type partMasks struct {
	// files are those that the header may name.
	files []string
	// lines holds each line with a credential, trimmed, and its masked form.
	lines map[string]string
}

// masksOfPart returns the masks for the present text of those files that a header names.
func (g *git) masksOfPart(header string, files []string) partMasks {
	part := partMasks{lines: map[string]string{}}
	for _, file := range files {
		if mayName(header, file) {
			part.files = append(part.files, file)
		}
	}
	for _, file := range part.files {
		if _, err := g.root.Stat(file); err == nil {
			data, _, _ := g.load(file, file)
			part.add(g.host, string(data))
		}
	}
	return part
}

// mayName reports whether a diff's header may be about a file. Git quotes and escapes a path with unusual characters.
func mayName(header, file string) bool {
	if strings.Contains(header, `"`) {
		return strings.Contains(header, "/"+path.Base(file))
	}
	return strings.Contains(header, " a/"+file+" ") || strings.HasSuffix(header, " b/"+file+"\n")
}

// add records the lines that hold a credential in one version of the file.
func (p partMasks) add(h Host, text string) {
	masked := strings.Split(h.shown(text, p.files...), "\n")
	for i, line := range strings.Split(text, "\n") {
		if content := strings.TrimSpace(line); content != "" && line != masked[i] {
			p.lines[content] = strings.TrimSpace(masked[i])
		}
	}
}

// mask returns a line of the part as it may be shown.
func (p partMasks) mask(line string) string {
	// After a hunk's range, git quotes the start of some line above the hunk.
	if ranges, _, quotes := strings.Cut(line, " @@ "); quotes && strings.HasPrefix(line, "@@ ") && len(p.lines) > 0 {
		return ranges + " @@\n"
	}
	content := strings.TrimSpace(line[1:])
	if masked, ok := p.lines[content]; ok {
		line = line[:1] + strings.Replace(line[1:], content, masked, 1)
	}
	return line[:1] + maskSettings(line[1:], p.files...)
}
