package clients

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"github.com/agt/agt/resources"
)

const (
	maxFileBytes = 64 << 20 // Claude Code keeps its history in the same file
	maxBrackets  = 200_000  // hujson's recursion has no bound of its own
)

// ReadFile reads a regular file of bounded size.
func ReadFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, &resources.Error{Code: "not_found", Message: path + " does not exist"}
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, &resources.Error{Code: "invalid", Message: path + " is not a regular file"}
	case info.Size() > maxFileBytes:
		return nil, &resources.Error{Code: "too_large", Message: fmt.Sprintf("%s is larger than the limit of %d MiB", path, maxFileBytes>>20)}
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, maxFileBytes))
}

// document is a client's file as JSON, whatever it was written in.
type document struct {
	file, text string
	root       hujson.Value
	// converted is set for TOML, where offsets in root are not offsets in text.
	converted bool
}

func parseDocument(file string, data []byte, isTOML bool) (*document, error) {
	text, err := resources.DecodeText(data)
	d := &document{file: file, text: text, converted: isTOML}
	if err != nil {
		return nil, d.fail(1, 1, "%v", err)
	}
	if strings.Count(text, "[")+strings.Count(text, "{") > maxBrackets {
		return nil, d.fail(1, 1, "the file has more than %d objects and lists", maxBrackets)
	}
	switch {
	case isTOML:
		if text, err = d.fromTOML(); err != nil {
			return nil, err
		}
	case strings.TrimSpace(text) == "":
		text = "{}\n"
	case !strings.HasSuffix(text, "\n") && strings.Contains(text[strings.LastIndexByte(text, '}')+1:], "//"):
		text += "\n" // a last comment needs its line end
	}
	if d.root, err = hujson.Parse([]byte(text)); err != nil {
		line, column := 1, 1
		_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column) // else the file's start
		parts := strings.SplitN(err.Error(), ": ", 4)                                 // a fourth quotes a value, perhaps a secret
		return nil, d.fail(line, column, "invalid JSON: %s", parts[min(2, len(parts)-1)])
	}
	if object(&d.root) == nil {
		return nil, d.fail(1, 1, "the file must hold a JSON object")
	}
	return d, nil
}

func (d *document) fromTOML() (string, error) {
	var values struct {
		Servers map[string]any `toml:"mcp_servers" json:"mcp_servers,omitempty"`
	}
	if err := toml.Unmarshal([]byte(d.text), &values); err != nil {
		line, column := 1, 1
		if decode, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column = decode.Position()
		}
		return "", d.fail(line, column, "invalid TOML: %s", strings.TrimPrefix(err.Error(), "toml: "))
	}
	data, err := json.Marshal(values)
	if err != nil {
		return "", d.fail(1, 1, "%v", err)
	}
	return string(data), nil
}

// fail returns an error at a line, and a column that counts bytes.
func (d *document) fail(line, column int, format string, args ...any) error {
	offset := 0
	for ; line > 1; line-- {
		offset += strings.IndexByte(d.text[offset:], '\n') + 1
	}
	return resources.Diagnostics{d.errorAt(min(offset+column-1, len(d.text)), fmt.Sprintf(format, args...), "")}
}

// errorAt gives no excerpt, since these files often hold secrets.
func (d *document) errorAt(offset int, message, hint string) resources.Diagnostic {
	before := d.text[:offset]
	return resources.Diagnostic{
		Severity: resources.SeverityError, Message: resources.Mask(message), Hint: hint,
		Position: resources.Position{
			File:   d.file,
			Line:   1 + strings.Count(before, "\n"),
			Column: 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]),
		},
	}
}
