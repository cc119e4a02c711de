package builtin

import (
	"context"
	"fmt"
	"io/fs"
	"strings"

	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

const (
	maxListEntries = 500
	// listEntryBytes is what an entry takes in JSON, beyond its path.
	listEntryBytes = len(`{"path":"","type":"symlink"},`)
)

func (h Host) listTool() tool.Tool {
	return tool.Tool{
		Name:           "workspace.list",
		Traits:         resources.Traits{ReadsFiles: true},
		Implementation: "builtin.scoped_file_list",
		Description:    "List the project's files and folders, or find files by name with glob. Leaves out what git ignores.",
		InputSchema: object("", `"path":{"type":"string","description":"The folder to list; the root unless given"},`+globProperty+`,
"depth":{"type":"integer","minimum":1,"description":"1 for only the folder's own entries; as deep as fits unless given"}`),
		Needs: needs(resources.ReadOnly),
		Run:   typed(h.list),
	}
}

type listArgs struct {
	Path  string `json:"path"`
	Glob  string `json:"glob"`
	Depth whole  `json:"depth"`
}

type listEntry struct {
	Path string `json:"path"`
	// Type is "file", "folder" or "symlink".
	Type string `json:"type"`
}

type fileList struct {
	Entries   []listEntry `json:"entries"`
	Truncated bool        `json:"truncated,omitempty"`
	// Depth is set if the list is whole down to this depth, and deeper levels did not fit.
	Depth int `json:"depth,omitempty"`
}

func (h Host) list(ctx context.Context, call tool.Call, in listArgs) (tool.Result, error) {
	w, err := h.open(call)
	if err != nil {
		return tool.Result{}, err
	}
	defer w.close()
	folder, isFolder, err := w.start(in.Path)
	if err != nil {
		return tool.Result{}, err
	}
	if !isFolder {
		return tool.Result{}, resources.CodeInvalid.Errorf("%q is a file, not a folder; read it instead", in.Path)
	}
	wanted, err := w.globFilter(in.Glob, folder)
	if err != nil {
		return tool.Result{}, err
	}
	list := w.firstEntries(ctx, folder, int(in.Depth), wanted)
	// The upper levels of a large tree say more about it than its first folder does.
	for depth := 1; list.Truncated && in.Glob == ""; depth++ {
		upper := w.firstEntries(ctx, folder, depth, wanted)
		if upper.Truncated && list.Depth == 0 {
			list = upper
		}
		if upper.Truncated || depth == int(in.Depth) || depth == maxListEntries {
			break
		}
		list = fileList{Entries: upper.Entries, Truncated: true, Depth: depth}
	}
	if ctx.Err() != nil {
		return tool.Result{}, context.Cause(ctx)
	}
	return result(list.text(in), list)
}

// firstEntries returns as many wanted entries as fit.
func (w *workspace) firstEntries(ctx context.Context, folder string, depth int, wanted func(string) bool) fileList {
	list := fileList{Entries: []listEntry{}}
	space := roomFor(w.call, 0, 0)
	for e := range w.walk(ctx, folder, depth) {
		if !wanted(e.file) {
			continue
		}
		name := w.fromBase(e.file)
		space.bytes -= space.cost(name) + listEntryBytes
		if space.bytes < 0 || len(list.Entries) == maxListEntries {
			list.Truncated = true
			break
		}
		list.Entries = append(list.Entries, listEntry{Path: name, Type: typeName(e.kind)})
	}
	return list
}

func typeName(mode fs.FileMode) string {
	switch {
	case mode.IsDir():
		return "folder"
	case mode&fs.ModeSymlink != 0:
		return "symlink"
	}
	return "file"
}

func (l fileList) text(in listArgs) string {
	var out strings.Builder
	endings := map[string]string{"folder": "/", "symlink": " (symlink)"}
	for _, e := range l.Entries {
		out.WriteString(printable(e.Path) + endings[e.Type] + "\n")
	}
	switch {
	case l.Depth > 0:
		fmt.Fprintf(&out, "[truncated at depth %d, as deeper levels do not fit; narrow it with path or glob]\n", l.Depth)
	case l.Truncated:
		fmt.Fprintf(&out, "[truncated after %d entries; narrow it with path or glob]\n", len(l.Entries))
	case len(l.Entries) > 0:
	case in.Glob != "":
		fmt.Fprintf(&out, "Nothing matches the glob %q. What git ignores is left out.\n", in.Glob)
	default:
		out.WriteString("The folder holds nothing that this tool may read.\n")
	}
	return out.String()
}
