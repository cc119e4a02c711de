package authority

import (
	"bufio"
	"crypto/sha256"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/yuin/gopher-lua/parse"

	"github.com/agt/agt/engine/internal/program"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// digest is a file as the hashes of its lines, which find the first changed
// line without keeping the text.
type digest [][sha256.Size]byte

// ProgramsByResource returns, for each resource with a command line, the project files that it may name.
func ProgramsByResource(snapshot *layering.Snapshot) map[resources.ID][]string {
	named := map[resources.ID][]string{}
	add := func(id resources.ID, files []string) {
		if len(files) > 0 {
			named[id] = files
		}
	}
	for _, entry := range snapshot.Entries {
		add(entry.ID, programsOf(snapshot, entry.ID))
	}
	root := snapshot.Project.Root
	for alias, m := range snapshot.Config.Models {
		if m.Origin.Layer != resources.LayerGlobal {
			add(keyCommandID(alias), inProject(root, program.OfModel(m, root)))
		}
	}
	return named
}

// programsOf returns the project files that a server, binding or schedule may run.
func programsOf(snapshot *layering.Snapshot, id resources.ID) []string {
	root := snapshot.Project.Root
	switch {
	case id.Kind == resources.KindMCP && snapshot.Servers[id.Name] != nil:
		return inProject(root, program.OfServer(snapshot.Servers[id.Name], root))
	case id.Kind == resources.KindTool && snapshot.Bindings[id.Name] != nil:
		t, _ := snapshot.Tool(id.Name)
		return inProject(root, program.OfTool(t, root))
	case id.Kind == resources.KindSchedule:
		if schedule := snapshot.Schedules[id.Name]; schedule != nil && schedule.Origin.Layer != resources.LayerGlobal {
			return inProject(root, program.OfSchedule(schedule, root))
		}
	}
	return nil
}

// inProject names, from the root, those of the paths that lie below it.
func inProject(root string, paths []string) (files []string) {
	for _, path := range paths {
		if rel, err := filepath.Rel(root, path); err == nil && rel != "." && filepath.IsLocal(rel) {
			files = append(files, filepath.ToSlash(rel))
		}
	}
	return files
}

// programsNamedBy returns the digests of the files that a resource's command line names.
func (s *State) programsNamedBy(id resources.ID) map[string]digest {
	files := map[string]digest{}
	for _, name := range s.words[id] {
		if lines, ok := s.programs[name]; ok {
			files[name] = lines
		}
	}
	return files
}

// programs compares the files that a resource's command line names. does says what runs them.
func (c *comparison) programs(id resources.ID, does string, sameCommand bool, command place) {
	c.retargeted(c.before.words[id], c.after.words[id], "when it "+does)
	was, now := c.before.programsNamedBy(id), c.after.programsNamedBy(id)
	for _, file := range keys(was, now) {
		a, had := was[file]
		b, has := now[file]
		switch where := (resources.Position{File: file, Line: 1}); {
		case had && has && !slices.Equal(a, b):
			where.Line = min(firstDifference(a, b)+1, max(len(b), 1))
			c.report(Widened, where, "now %s with a changed %s", does, word(file))
		case sameCommand && !had:
			c.report(Widened, where, "now %s with a new %s", does, word(file))
		case sameCommand && !has:
			c.widen(command, "now %s without %s, which its command names", does, word(file))
		}
	}
}

// digests reads those of the names that are files.
func digests(root fs.FS, names []string) map[string]digest {
	files := map[string]digest{}
	for _, name := range names {
		if lines, ok := digestOf(root, name); ok {
			files[name] = lines
		}
	}
	return files
}

func digestOf(root fs.FS, name string) (digest, bool) {
	if info, err := fs.Stat(root, name); err != nil || !info.Mode().IsRegular() {
		return nil, false
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	var lines digest
	for reader := bufio.NewReader(file); ; {
		line, err := reader.ReadString('\n')
		if body, ok := strings.CutSuffix(line, "\r\n"); ok {
			line = body + "\n" // A checkout may have changed the line ends.
		}
		if line != "" {
			lines = append(lines, sha256.Sum256([]byte(line)))
		}
		if err != nil {
			return lines, true
		}
	}
}

func firstDifference[T comparable](a, b []T) int {
	i := 0
	for i < len(a) && i < len(b) && a[i] == b[i] {
		i++
	}
	return i
}

// firstChange returns the line of now at which two Lua scripts first differ
// in more than comments and layout.
func firstChange(was, now string) (line int, changed bool) {
	if was == now {
		return 0, false
	}
	a, _, okWas := luaTokens(was)
	b, lines, okNow := luaTokens(now)
	if !okWas || !okNow || len(b) == 0 {
		return 1, true
	}
	return lines[min(firstDifference(a, b), len(b)-1)], !slices.Equal(a, b)
}

type luaToken struct {
	kind int
	text string
}

func luaTokens(source string) (tokens []luaToken, lines []int, ok bool) {
	scanner, lexer := parse.NewScanner(strings.NewReader(source), ""), &parse.Lexer{}
	for {
		token, err := scanner.Scan(lexer)
		if err != nil || token.Type == parse.EOF {
			return tokens, lines, err == nil
		}
		tokens, lines = append(tokens, luaToken{token.Type, token.Str}), append(lines, token.Pos.Line)
	}
}
