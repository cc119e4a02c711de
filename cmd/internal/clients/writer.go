package clients

import (
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/agt/agt/resources"
)

// writer brings one entry of a client's file up to date.
type writer struct {
	editor
	client, key string
	// folder is where a launcher starts the server. It is empty if there is to be none.
	folder       string
	ours, theirs *resources.Server
	notes        []string
}

func (w *writer) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(w.notes, note) {
		w.notes = append(w.notes, note)
	}
}

// update reports whether it had to change the entry.
func (w *writer) update() bool {
	before := w.value.Clone()
	w.removeLauncher()
	w.write()
	w.addLauncher()
	if reflect.DeepEqual(decoded(before.Pack()), decoded(w.value.Pack())) {
		*w.value = before // with its layout
		return false
	}
	return true
}

// removeLauncher leaves the command that the launcher starts, with the root written as it is seen from w.folder.
func (w *writer) removeLauncher() {
	folder, inner := launched(text(member(w.value, "command")), texts(member(w.value, "args")))
	if folder != "" {
		w.set("command", inner[0])
		w.set("args", inner[1:])
	}
	was, now := claudeRoot(folder), claudeRoot(w.folder)
	for v := range w.value.All() {
		if was != now && v.Value.Kind() == '"' && strings.Contains(text(v), was) {
			v.Value = hujson.String(strings.ReplaceAll(text(v), was, now))
		}
	}
}

func (w *writer) addLauncher() {
	if w.folder == "" {
		return
	}
	launcher := []string{"-c", launcherScript, w.key, w.folder, text(member(w.value, "command"))}
	w.set("args", append(launcher, texts(member(w.value, "args"))...))
	w.set("command", "sh")
	w.remove("cwd")
	w.note("starts through sh, so that it finds its files from a subfolder too; --no-launcher is for Windows without sh")
}

func (w *writer) write() {
	s := w.ours
	// Cursor tells a remote server by its url, and all of them a local one by its command.
	implied := s.Transport == resources.TransportHTTP && w.client == "cursor" ||
		s.Transport == resources.TransportStdio && len(members(w.value)) > 0
	if !implied || member(w.value, "type") != nil {
		w.set("type", s.Transport)
	}
	w.commandLine()
	if w.folder == "" && (s.Cwd != "${project}" || w.theirs.Cwd != s.Cwd) {
		w.cwd()
	}
	w.strings("env", s.Env, w.theirs.Env)
	w.string(w.editor, "url", s.URL, w.theirs.URL)
	w.strings("headers", headers(s), headers(w.theirs))
	w.oauth()
	if s.Disabled {
		w.set("disabled", true)
		w.note("marked disabled, but %s keeps its own switch: turn it off there too", w.client)
	} else if text(member(w.value, "disabled")) != "false" {
		w.remove("disabled")
	}
	for _, otherSpelling := range []string{"transport", "serverUrl", "httpUrl", "enabled"} {
		w.remove(otherSpelling)
	}
	if s.Sandbox != nil {
		w.note("%s will start it outside its sandbox, with your full authority", w.client)
	}
	if s.AllowTools != nil || len(s.DenyTools) > 0 {
		w.note("%s will offer every tool, having no allow_tools or deny_tools", w.client)
	}
}

// oauth leaves the client's own login settings alone where agt has none.
func (w *writer) oauth() {
	ours := w.ours.OAuth
	if ours == nil || reflect.DeepEqual(ours, w.theirs.OAuth) {
		return
	}
	if w.client != "claude" || ours.IsMachine() {
		w.note("the oauth settings are not written: give them to %s yourself", w.client)
		return
	}
	in := w.enter("oauth")
	w.string(in, "clientId", ours.ClientID, "")
	w.string(in, "scopes", strings.Join(ours.Scopes, " "), "")
	redirect, _ := url.Parse(ours.RedirectURI) // it was checked when the server was read
	port, err := strconv.Atoi(redirect.Port())
	if err != nil {
		in.remove("callbackPort")
		return
	}
	in.set("callbackPort", port)
	if theirs := fmt.Sprintf("http://localhost:%d/callback", port); theirs != ours.RedirectURI {
		w.note("claude returns from a login to %s, so register that address too", theirs)
	}
}

func (w *writer) cwd() {
	if w.ours.Cwd == "" || w.ours.Cwd == "${project}" { // where the clients start a server anyway
		w.remove("cwd")
		return
	}
	w.string(w.editor, "cwd", w.ours.Cwd, w.theirs.Cwd)
	if w.client != "vscode" {
		w.note("%s may ignore cwd", w.client)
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

// commandLine writes command and args, which importing may have split or shortened together.
func (w *writer) commandLine() {
	written := elements(member(w.value, "args"))
	sameArgs := slices.EqualFunc(w.ours.Args, w.theirs.Args, same)
	theirs := w.theirs.Command
	unchanged := sameArgs && same(w.ours.Command, theirs)
	if w.folder != "" || len(written) != len(w.theirs.Args) && !unchanged {
		theirs = ""
		sameArgs = false
	}
	w.string(w.editor, "command", w.ours.Command, theirs)
	if sameArgs && theirs != "" {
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
		return strings.NewReplacer("${env:", "${", "${project}", claudeRoot(w.folder)).Replace(value)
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
