package clients

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/agt/agt/resources"
)

// Claude Code finds .mcp.json in the folders above it, but starts each server
// in the folder where it was itself started, and has no variable for the root.
// So a server that depends on its folder is exported behind a launcher:
//
//	sh -c launcherScript KEY FOLDER COMMAND ARGUMENT…
//
// The script climbs to the .mcp.json that has KEY, enters FOLDER and becomes the command.
const launcherScript = `until grep -qsF "\"$0\"" .mcp.json; do [ "$PWD" = / ] && exit 1; cd ..; done; ` +
	`cd "$1" && shift && exec "$@"`

// launched takes a launcher's command line apart. The folder is empty for any other.
func launched(command string, args []string) (folder string, inner []string) {
	if command != "sh" || len(args) < 5 || args[0] != "-c" || args[1] != launcherScript {
		return "", nil
	}
	return args[3], args[4:]
}

// dropLauncher makes s the server that its launcher starts, if it has one.
func dropLauncher(s *resources.Server) {
	folder, inner := launched(s.Command, s.Args)
	if folder == "" {
		return
	}
	s.Command = inner[0]
	s.Args = inner[1:]
	s.Cwd = folder
	if below, ok := strings.CutPrefix(folder, "."); ok {
		s.Cwd = "${project}" + below
	}
}

// launchFolder returns the FOLDER for a server's launcher. It is empty if the
// server needs none, or if its paths could not be written from there.
func launchFolder(s *resources.Server) string {
	if s.Transport != resources.TransportStdio {
		return ""
	}
	values := slices.Concat([]string{s.Command}, s.Args, slices.Collect(maps.Values(s.Env)))
	namesRoot := slices.ContainsFunc(values, func(value string) bool { return strings.Contains(value, "${project}") })
	below, inProject := strings.CutPrefix(s.Cwd, "${project}")
	switch {
	case !inProject && !namesRoot:
		return s.Cwd
	case !inProject, strings.Contains(below, ".."):
		return ""
	case strings.Trim(below, "/.") != "" || namesRoot || runsProjectCode(s) || slices.ContainsFunc(values, isRelativePath):
		return "." + below
	}
	return ""
}

// runsProjectCode recognises commands such as "python -m server" and "uv run server".
func runsProjectCode(s *resources.Server) bool {
	if s.Command == "docker" || s.Command == "podman" {
		return slices.Contains(s.Args, "compose")
	}
	return slices.Contains(s.Args, "-m") || slices.Contains(s.Args, "run") || slices.Contains(s.Args, "exec")
}

// isRelativePath judges by the text alone, so that an export is the same on every machine.
func isRelativePath(value string) bool {
	if strings.Contains(value, "${cwd}") || strings.Contains(value, "${workspace}") {
		return true
	}
	value = value[strings.LastIndexByte(value, '=')+1:]
	if strings.IndexAny(value, "/$~@") == 0 || strings.Contains(value, "://") {
		return false
	}
	files := strings.Fields(".js .mjs .cjs .ts .py .rb .php .sh .jar .dll .json .toml .yaml .yml .db .sqlite")
	return strings.HasPrefix(value, ".") || slices.Contains(files, path.Ext(value))
}

// claudeRoot is how .mcp.json names the project's root, for a server that starts
// in folder. Claude Code does not have the variable set when it reads the file.
func claudeRoot(folder string) string {
	up := "."
	if clean := path.Clean(folder); strings.HasPrefix(folder, "./") && clean != "." {
		up = ".." + strings.Repeat("/..", strings.Count(clean, "/"))
	}
	return "${CLAUDE_PROJECT_DIR:-" + up + "}"
}
