package clients

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/agt/agt/resources"
)

const (
	// maxFileBytes is large because Claude Code keeps its history in the same file as its servers.
	maxFileBytes = 64 << 20
	// maxWholeBytes is the size past which only the servers are read from such a file.
	maxWholeBytes = 256 << 10
)

// ReadFile reads a regular file of bounded size.
func ReadFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, resources.CodeNotFound.Errorf("%s does not exist", path)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, resources.CodeInvalid.Errorf("%s is not a regular file", path)
	case info.Size() > maxFileBytes:
		return nil, resources.CodeTooLarge.Errorf("%s is larger than the limit of %d MiB", path, maxFileBytes>>20)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead)) // so that it need not grow
	_, err = data.ReadFrom(io.LimitReader(f, maxFileBytes))
	return data.Bytes(), err
}

// withoutHistory cuts a large user file of Claude Code down to its servers and
// those for the project at root. They stay on their lines, for errors to point
// at. A text that has neither is returned as it is, unless it is known to be that file.
func withoutHistory(data []byte, root string, isUserFile bool) []byte {
	plain := bytes.TrimPrefix(data, []byte("\ufeff"))
	if !json.Valid(plain) {
		return data
	}
	type section struct {
		gjson.Result
		opening, closing string
	}
	quotedRoot := string(bytes.TrimSpace(marshal(root, "", "")))
	projectPath := "projects." + gjson.Escape(root) + ".mcpServers"
	sections := []section{
		{gjson.GetBytes(plain, "mcpServers"), `"mcpServers":`, ","},
		{gjson.GetBytes(plain, projectPath), `"projects":{` + quotedRoot + `:{"mcpServers":`, "}},"},
	}
	sections = slices.DeleteFunc(sections, func(s section) bool { return !s.Exists() })
	if len(sections) == 0 && !isUserFile {
		return data
	}
	slices.SortFunc(sections, func(a, b section) int { return a.Index - b.Index })
	kept := []byte("{")
	done := 0
	for _, s := range sections {
		if len(s.Raw) > maxFileBytes/8 {
			return data // which is refused for its size, with no further copy made
		}
		skipped := bytes.Count(plain[done:max(done, s.Index)], []byte("\n"))
		kept = append(kept, bytes.Repeat([]byte("\n"), min(skipped, maxWholeBytes))...)
		kept = append(kept, s.opening+s.Raw+s.closing...)
		done = min(s.Index+len(s.Raw), len(plain))
	}
	return append(kept, '}')
}

// isBlank reports whether a file has no text, as when an editor has just made it.
func isBlank(data []byte) bool {
	return len(bytes.Trim(data, "\ufeff \t\r\n")) == 0
}
