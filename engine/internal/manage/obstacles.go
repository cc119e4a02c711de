package manage

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/proc"
	"github.com/agt/agt/resources"
)

// maxObstacles is how many notes one server gets.
const maxObstacles = 20

// inspection looks for what would keep a server from working on this machine.
type inspection struct {
	root, cwd string
	environ   []string
	// placeholder finds what a README puts where its reader's own value belongs.
	placeholder *regexp.Regexp
	// foreign finds a ${…} that is no variable, in a text that has been expanded.
	foreign *regexp.Regexp
	notes   []string
}

// obstacles returns notes on a valid mcp.json. They are not errors, since a
// program can be installed and a variable set later. They quote no secret.
func obstacles(mcpJSON, name, root string, environ []string) []string {
	s, _ := resources.ParseServer(resources.Source{Data: []byte(mcpJSON)}, resources.DefaultCategory, name)
	if s.Disabled {
		return nil
	}
	in := inspection{
		root:        root,
		cwd:         strings.ReplaceAll(s.Cwd, "${project}", root),
		environ:     environ,
		placeholder: regexp.MustCompile(`(?i)(^|[ =/:])(<[\w .-]+>|your[_-]\w|path/to/)`),
		foreign:     regexp.MustCompile(`\$\{\{?\s*[A-Za-z_][\w-]*[.:-][\w.:-]+\s*\}+`),
	}
	if s.Transport == resources.TransportStdio {
		in.program(s)
	}
	in.value("url", s.URL)
	for _, key := range slices.Sorted(maps.Keys(s.Env)) {
		in.localPath("env."+key, in.value("env."+key, s.Env[key]))
	}
	for _, key := range slices.Sorted(maps.Keys(s.HTTPHeaders)) {
		in.value("the header "+key, s.HTTPHeaders[key])
	}
	for _, variable := range append(slices.Sorted(maps.Values(s.EnvHTTPHeaders)), s.BearerTokenEnvVar) {
		if variable != "" {
			in.value("a header", "${"+variable+"}")
		}
	}
	return in.notes
}

func (in *inspection) note(format string, args ...any) {
	if len(in.notes) == maxObstacles {
		return
	}
	note := resources.Mask(fmt.Sprintf(format, args...))
	if !slices.Contains(in.notes, note) {
		in.notes = append(in.notes, note)
	}
}

func (in *inspection) program(s *resources.Server) {
	if info, err := os.Stat(in.cwd); err != nil || !info.IsDir() {
		in.note("cwd %s is not a folder on this machine", s.Cwd)
	}
	environ := in.environ
	if list, ok := s.Env["PATH"]; ok {
		environ = []string{"PATH=" + in.value("env.PATH", list)}
	}
	if _, err := proc.LookPath(strings.ReplaceAll(s.Command, "${project}", in.root), in.cwd, environ); err != nil {
		in.note("the program %s is not installed on this machine, or not on the PATH", s.Command)
	}
	// These start the server elsewhere, so its paths are not this machine's.
	program := strings.TrimSuffix(filepath.Base(s.Command), ".exe")
	elsewhere := slices.Contains([]string{"docker", "podman", "kubectl", "ssh", "wsl"}, program)
	for i, arg := range s.Args {
		field := fmt.Sprintf("argument %d", i+1)
		expanded := in.value(field, arg)
		if elsewhere {
			continue
		}
		if flag, value, ok := strings.Cut(expanded, "="); ok && strings.HasPrefix(flag, "-") {
			expanded = value
		}
		in.localPath(field, expanded)
		if isScript(expanded) && !slices.Contains(s.Args, "--directory") {
			in.file(field, expanded)
		}
	}
}

// value checks the references in a text, and returns it expanded, or "" if it cannot be.
func (in *inspection) value(field, text string) string {
	if in.placeholder.MatchString(text) {
		in.note("%s looks like a placeholder: put your own value there", field)
		return ""
	}
	missing := ""
	expanded, err := resources.Expand(text, func(name string) (string, bool) {
		switch name {
		case "project":
			return in.root, true
		case "cwd", "workspace":
			return in.cwd, true
		}
		missing = name // if Expand fails, it was on the last name that it asked for
		return proc.LookupEnv(in.environ, name)
	})
	if err != nil {
		in.note("%s needs the environment variable %s, which is not set", field, missing)
		return ""
	}
	blank, _ := resources.Expand(text, func(string) (string, bool) { return "-", true })
	if reference := in.foreign.FindString(blank); reference != "" {
		in.note("%s has %s, which agt passes on as it is: a variable is written ${NAME}", field, reference)
	}
	return expanded
}

// localPath checks a value that may be a path.
func (in *inspection) localPath(field, value string) {
	isWindows := len(value) > 2 && (value[1:3] == `:\` || value[1:3] == ":/") || strings.HasPrefix(value, `.\`)
	switch {
	case isWindows && runtime.GOOS != "windows":
		in.note("%s is a Windows path", field)
	case strings.HasPrefix(value, "~/"), strings.HasPrefix(value, "$HOME/"):
		in.note("%s reaches the program unexpanded: write the home folder as ${HOME}", field)
	case filepath.IsAbs(value) && strings.Count(value, "/") > 1 && !strings.ContainsAny(value[2:], ":,*"):
		// The file itself may be one that the server makes.
		in.file(field, filepath.Dir(filepath.Clean(value)))
	}
}

// file notes a path that does not exist. It is not quoted, as it may come from a variable.
func (in *inspection) file(field, path string) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(in.cwd, path)
	}
	if _, err := os.Stat(path); err != nil {
		in.note("%s is a path that does not exist on this machine", field)
	}
}

func isScript(arg string) bool {
	extensions := []string{".js", ".mjs", ".cjs", ".ts", ".py", ".rb", ".php", ".sh", ".jar", ".dll"}
	return slices.Contains(extensions, filepath.Ext(arg)) && !strings.ContainsAny(arg, `@~$ \`) && !strings.Contains(arg, ":/")
}
