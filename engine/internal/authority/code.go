package authority

import (
	"bufio"
	"crypto/sha256"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/yuin/gopher-lua/parse"

	"github.com/agt/agt/resources"
)

// digest is a file as the hashes of its lines, which find the first changed
// line without keeping the text.
type digest [][sha256.Size]byte

// namedFiles returns the project files that a server's command line may name: as
// a word, after "=", or within a shell command.
func namedFiles(server *resources.Server, projectRoot string) (files []string) {
	projectRoot = filepath.ToSlash(projectRoot)
	cwd := strings.ReplaceAll(filepath.ToSlash(server.Cwd), "${project}", projectRoot)
	expand := strings.NewReplacer("${project}", projectRoot, "${cwd}", cwd, "${workspace}", cwd)
	separates := func(r rune) bool { return strings.ContainsRune(" \t\n=;&|<>()'\"", r) }
	for _, arg := range slices.Concat([]string{server.Command}, server.Args) {
		_, optionValue, _ := strings.Cut(arg, "=")
		for _, name := range append(strings.FieldsFunc(arg, separates), arg, optionValue) {
			name = filepath.ToSlash(expand.Replace(name))
			// A variable's default is what a reviewer can know of it.
			if withDefaults, err := resources.Expand(name, func(string) (string, bool) { return "", false }); err == nil {
				name = withDefaults
			}
			if !path.IsAbs(name) && !filepath.IsAbs(name) {
				name = path.Join(cwd, name)
			}
			name, inside := strings.CutPrefix(path.Clean(name), strings.TrimSuffix(projectRoot, "/")+"/")
			if inside && !slices.Contains(files, name) {
				files = append(files, name)
			}
		}
	}
	return files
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
