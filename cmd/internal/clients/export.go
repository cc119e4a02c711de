package clients

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agt/agt/resources"
)

// claudeProject is the project's root in .mcp.json. The default is needed,
// since Claude Code need not have the variable set when it reads the file.
const claudeProject = "${CLAUDE_PROJECT_DIR:-.}"

// Export is a client's file with agt's servers in it.
type Export struct {
	Data []byte
	// Changed names the entries that were added or brought up to date.
	Changed []string
	// Notes say what the client cannot express.
	Notes []string
}

// Export puts servers into the project file of claude, cursor or vscode, which
// holds old so far. Other entries, unknown keys and comments stay, and so does
// each value that importing would turn into the one wanted, such as a literal
// secret or a VS Code input.
func (c Client) Export(h Host, old []byte, servers []*resources.Server) (Export, error) {
	doc, err := parseDocument(c.ProjectFiles[0], old, false)
	if err != nil {
		return Export{}, err
	}
	if v := member(&doc.root, c.key); v != nil && object(v) == nil {
		return Export{}, resources.Diagnostics{doc.errorAt(v.StartOffset, c.key+" must be an object", "")}
	}
	// What importing the file would give, to tell which of its values still hold.
	importer, theirs := Importer{Host: h}, map[string]*resources.Server{}
	keys := map[string]string{}
	for _, entry := range members(member(&doc.root, c.key)) {
		r, server := importer.convert(doc, c, entry)
		// Of several entries that import under one name, the first is the one imported.
		if _, taken := keys[r.Name]; !taken {
			theirs[r.Name], keys[r.Name] = server, text(&entry.Name)
		}
	}
	result := Export{Data: old, Changed: []string{}, Notes: []string{}}
	named := Names(servers)
	for _, name := range slices.Sorted(maps.Keys(named)) {
		w := writer{client: c.Name, theirs: cmp.Or(theirs[name], &resources.Server{})}
		w.ours = importer.withoutSecrets(named[name], w.note)
		key := cmp.Or(keys[name], name)
		w.editor = newEditor(&doc.root).enter(c.key).enter(key)
		before := w.value.String()
		if w.write(); w.value.String() != before {
			result.Changed = append(result.Changed, key)
		}
		for _, note := range w.notes {
			result.Notes = append(result.Notes, key+": "+note)
		}
	}
	if len(result.Changed) > 0 {
		result.Data = savedLike(old, doc.root.Pack())
	}
	return result, nil
}

// savedLike gives text the line ends and UTF-8 mark of an earlier file.
func savedLike(old, text []byte) []byte {
	if bytes.Contains(old, []byte("\r\n")) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	if bom := []byte("\ufeff"); bytes.HasPrefix(old, bom) {
		return append(bom, text...)
	}
	return text
}

// writer brings one entry of a client's file up to date.
type writer struct {
	editor
	client       string
	ours, theirs *resources.Server
	notes        []string
}

func (w *writer) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(w.notes, note) {
		w.notes = append(w.notes, note)
	}
}

func (w *writer) write() {
	s := w.ours
	// Cursor tells a remote server by its url, and all of them a local one by its command.
	implied := s.Transport == resources.TransportHTTP && w.client == "cursor" || s.Transport == resources.TransportStdio && len(members(w.value)) > 0
	if !implied || member(w.value, "type") != nil {
		w.set("type", s.Transport)
	}
	w.string(w.editor, "command", s.Command, w.theirs.Command)
	w.args()
	if s.Cwd != "${project}" || w.theirs.Cwd != s.Cwd {
		w.cwd()
	}
	w.strings("env", s.Env, w.theirs.Env)
	w.string(w.editor, "url", s.URL, w.theirs.URL)
	w.strings("headers", headers(s), headers(w.theirs))
	if s.Disabled {
		w.set("disabled", true)
		w.note("marked disabled, but %s keeps its own switch: turn it off there too", w.client)
	} else if text(member(w.value, "disabled")) != "false" {
		w.remove("disabled")
	}
	for _, otherSpelling := range []string{"transport", "serverUrl", "httpUrl", "enabled"} {
		w.remove(otherSpelling)
	}
	if s.AllowTools != nil || len(s.DenyTools) > 0 {
		w.note("%s will offer every tool, having no allow_tools or deny_tools", w.client)
	}
}

func (w *writer) cwd() {
	if w.ours.Cwd == "" || w.ours.Cwd == "${project}" { // where the clients start a server anyway
		w.remove("cwd")
		return
	}
	w.string(w.editor, "cwd", w.ours.Cwd, w.theirs.Cwd)
	if w.client != "vscode" {
		w.note("%s may ignore cwd, and start the server in the project's root", w.client)
	}
}

func (w *writer) string(in editor, key, ours, theirs string) {
	switch {
	case ours == "":
		in.remove(key)
	case !same(ours, theirs) || member(in.value, key) == nil:
		in.set(key, w.spell(ours))
	}
}

func same(ours, theirs string) bool { return strings.ReplaceAll(ours, "${env:", "${") == theirs }

func (w *writer) args() {
	written := elements(member(w.value, "args"))
	if slices.EqualFunc(w.ours.Args, w.theirs.Args, same) && len(written) == len(w.ours.Args) {
		return
	}
	if len(w.ours.Args) == 0 {
		w.remove("args")
		return
	}
	args := make([]string, len(w.ours.Args))
	for i, arg := range w.ours.Args {
		at := slices.IndexFunc(w.theirs.Args, func(theirs string) bool { return same(arg, theirs) })
		if at >= 0 && len(written) == len(w.theirs.Args) {
			args[i] = text(&written[at])
		} else {
			args[i] = w.spell(arg)
		}
	}
	w.set("args", args)
}

func (w *writer) strings(key string, ours, theirs map[string]string) {
	if len(ours) == 0 {
		if len(members(member(w.value, key))) > 0 {
			w.remove(key)
		}
		return
	}
	in := w.enter(key)
	for _, name := range slices.Sorted(maps.Keys(ours)) {
		if ours[name] == "" {
			in.set(name, "")
		} else {
			w.string(in, name, ours[name], theirs[name])
		}
	}
	for _, m := range slices.Clone(members(in.value)) {
		if _, wanted := ours[text(&m.Name)]; !wanted {
			in.remove(text(&m.Name))
		}
	}
}

// headers returns all of a server's headers, with references to their variables.
func headers(s *resources.Server) map[string]string {
	all := make(map[string]string)
	maps.Copy(all, s.HTTPHeaders)
	for header, variable := range s.EnvHTTPHeaders {
		all[header] = "${" + variable + "}"
	}
	if s.BearerTokenEnvVar != "" {
		all["Authorization"] = "Bearer ${" + s.BearerTokenEnvVar + "}"
	}
	return all
}

// spell writes agt's references in the client's way.
func (w *writer) spell(value string) string {
	if w.ours.Cwd != "" {
		value = strings.NewReplacer("${cwd}", w.ours.Cwd, "${workspace}", w.ours.Cwd).Replace(value)
	}
	if w.client == "claude" {
		return strings.NewReplacer("${env:", "${", "${project}", claudeProject).Replace(value)
	}
	spelled, _ := resources.Expand(value, func(name string) (string, bool) { // every name is set
		if name == "project" {
			return "${workspaceFolder}", true
		}
		if strings.Contains(value, name+":-") {
			w.note("%s has no defaults for variables: set %s", w.client, name)
		}
		return "${env:" + name + "}", true
	})
	return spelled
}
