package resources

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/yuin/gopher-lua/parse"
)

const maxScriptBytes = 1 << 20

// ReadProfileScript fills p in from the declarations of a Lua profile, without
// running it. A name or description that p already has is kept. A script that
// declares no name is named after its file.
func ReadProfileScript(src Source, p *Profile) Diagnostics {
	if p.Script == nil {
		p.Script = &Script{}
	}
	r := readScript(src, p.Script, "agent", "resolve(args, config, context)")
	p.Name = r.name(p.Name)
	p.Description = cmp.Or(p.Description, r.text(r.declared("description"), "description"))
	p.Override = p.Override || r.flag(r.table.field("override"), "override")
	r.knownKeys(r.table, false, "name", "description", "tools", "arguments", "override")
	if len(p.Tools) == 0 {
		p.Tools = []string{}
		for _, item := range r.list(r.declared("tools"), "tools") {
			p.Tools = append(p.Tools, r.text(item, "each tool"))
		}
	}
	if len(p.Arguments) == 0 {
		p.Arguments = []Argument{}
		for argument := range r.entries("arguments", "name", "description", "required") {
			p.Arguments = append(p.Arguments, argument)
		}
	}
	if p.Origin.File == "" {
		p.Origin = Origin{Layer: src.Layer, File: src.File, Version: p.Script.Version()}
	}
	return r.finish(ID{Kind: KindProfile, Name: p.Name})
}

// ReadToolScript fills t in from the declarations of a Lua tool, without
// running it. InputSchema stays nil if the script computes its parameters.
func ReadToolScript(src Source, t *ScriptTool) Diagnostics {
	r := readScript(src, &t.Script, "tool", "execute(params, context)")
	t.Name = r.name(t.Name)
	t.Description = cmp.Or(t.Description, r.text(r.declared("description"), "description"))
	r.knownKeys(r.table, false, "name", "description", "parameters")
	schema := parameterSchema{Type: "object", Properties: map[string]parameterProperty{}}
	for argument, entry := range r.entries("parameters", "name", "type", "required", "description", "default", "enum") {
		property := r.property(argument, entry)
		schema.Properties[argument.Name] = property
		if argument.Required && property.Default == nil {
			schema.Required = append(schema.Required, argument.Name)
		}
	}
	t.InputSchema = nil
	if r.table.kind == luaTable && !slices.Contains(t.Script.Unresolved, "parameters") {
		var err error
		t.InputSchema, err = json.Marshal(schema)
		if err != nil {
			r.errorf(r.table.line, "", "tool.parameters: %v", err)
		}
	}
	return r.finish(ID{Kind: KindTool, Name: t.Name})
}

// Version is a hash of the script's tokens. Comments and layout do not count.
func (s *Script) Version() string {
	hash := sha256.New()
	scanner := parse.NewScanner(strings.NewReader(s.Source), s.File)
	for {
		token, err := scanner.Scan(&parse.Lexer{})
		if err != nil || token.Type < 0 {
			return hex.EncodeToString(hash.Sum(nil))
		}
		_, _ = fmt.Fprintf(hash, "%d %q\n", token.Type, token.Str)
	}
}

// Warnf returns a warning about a string that the script declares, such as a
// tool's name, at the place where it is first written.
func (s *Script) Warnf(literal, hint, format string, args ...any) Diagnostic {
	line, column := 1, 1
	at := strings.Index(s.Source, `"`+literal+`"`)
	if single := strings.Index(s.Source, `'`+literal+`'`); at < 0 || 0 <= single && single < at {
		at = single
	}
	if at >= 0 {
		position := (&document{text: s.Source}).position(at)
		line, column = position.Line, position.Column
	}
	return s.diagnostic(SeverityWarning, line, column, hint, fmt.Sprintf(format, args...))
}

// diagnostic points at a line. Column 0 stands for where its text begins.
func (s *Script) diagnostic(severity Severity, line, column int, hint, message string) Diagnostic {
	source := strings.TrimRight(s.Source, "\n")
	if last := 1 + strings.Count(source, "\n"); line < 1 || line > last {
		line, column = last, 0
	}
	var text string
	number := 0
	for text = range strings.SplitSeq(source, "\n") {
		number++
		if number == line {
			break
		}
	}
	if column < 1 {
		column = len(text) - len(strings.TrimLeft(text, " \t")) + 1
	}
	at := Position{File: s.File, Line: line, Column: column}
	return (&document{}).diagnosticAt(severity, at, text, hint, message)
}

// scriptReader takes the declarations out of the table that a script defines.
type scriptReader struct {
	script      *Script
	global      string
	table       luaValue
	diagnostics Diagnostics
	errors      int
}

// readScript parses a script, and finds the table that it returns or sets as global.
// That table must have the function whose signature is entry, such as "scan(config)".
func readScript(src Source, script *Script, global, entry string) *scriptReader {
	script.File = src.File
	script.Source = ""
	script.Unresolved = nil
	script.Timeout = cmp.Or(script.Timeout, defaultScriptTimeout)
	r := &scriptReader{script: script, global: global}
	if len(src.Data) > maxScriptBytes {
		r.errorf(1, "keep data in indexed files, and read it with context.get", "the script is larger than 1 MiB")
		return r
	}
	text, err := DecodeText(src.Data)
	if err != nil {
		r.errorf(1, "save the script as UTF-8", "%v", err)
		return r
	}
	script.Source = strings.ReplaceAll(text, "\r\n", "\n")
	if strings.HasPrefix(script.Source, "#!") {
		script.Source = "--" + script.Source
	}
	if line := lineTooDeep(script.Source); line > 0 {
		r.tooDeep(line)
		return r
	}
	chunk, err := parse.Parse(strings.NewReader(script.Source), src.File)
	if err != nil {
		r.syntaxError(err)
		return r
	}
	var folder luaFolder
	table := folder.chunk(chunk, global)
	if folder.tooDeep > 0 {
		r.tooDeep(folder.tooDeep)
		return r
	}
	r.table = table
	function, _, _ := strings.Cut(entry, "(")
	switch kind := r.table.field(function).kind; {
	case r.table.kind != luaTable && r.table.kind != luaComputed:
		r.errorf(1, fmt.Sprintf("begin with `%s = {}`", global), "the script neither sets nor returns the table %q", global)
	case kind != luaFunction && kind != luaComputed:
		r.errorf(r.table.line, fmt.Sprintf("add `function %s.%s … end`", global, entry), "%s.%s is not a function", global, function)
	}
	return r
}

func (r *scriptReader) syntaxError(err error) {
	const hint = "scripts are Lua 5.1"
	var syntax *parse.Error
	switch {
	case !errors.As(err, &syntax):
		r.errorf(1, hint, "%v", err)
	case syntax.Pos.Line == parse.EOF:
		r.errorf(0, "look for a missing `end`, bracket or quote", "%s at the end of the script", syntax.Message)
	default:
		message := fmt.Sprintf("%s near %.40q", syntax.Message, syntax.Token)
		r.diagnostics = append(r.diagnostics, r.script.diagnostic(SeverityError, syntax.Pos.Line, syntax.Pos.Column, hint, message))
	}
}

func (r *scriptReader) errorf(line int, hint, format string, args ...any) {
	if r.errors < maxDiagnostics {
		r.errors++
		r.diagnostics = append(r.diagnostics, r.script.diagnostic(SeverityError, line, 0, hint, fmt.Sprintf(format, args...)))
	}
}

func (r *scriptReader) warnf(line int, hint, format string, args ...any) {
	if len(r.diagnostics) < maxDiagnostics {
		r.diagnostics = append(r.diagnostics, r.script.diagnostic(SeverityWarning, line, 0, hint, fmt.Sprintf(format, args...)))
	}
}

func (r *scriptReader) tooDeep(line int) {
	r.errorf(line, "build it in several statements, or read it with json.decode",
		"the script nests or chains more than %d levels deep", maxScriptDepth)
}

// name returns the given name, or else the one that the script declares, or else its file's.
func (r *scriptReader) name(given string) string {
	declared := r.declared("name")
	name := r.text(declared, "name")
	if given != "" {
		return given
	}
	stem := strings.TrimSuffix(path.Base(r.script.File), ".lua")
	name = cmp.Or(name, stem)
	if err := ValidName(name); err != nil {
		r.errorf(max(declared.line, 1), "", "%v", err)
		return stem
	}
	return name
}

func (r *scriptReader) finish(id ID) Diagnostics {
	for i := range r.diagnostics {
		r.diagnostics[i].Resource = id
	}
	return r.diagnostics
}
