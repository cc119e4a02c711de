package builtin

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

// maxFileBytes bounds every file that is read or written.
const maxFileBytes = 16 << 20

func (h Host) fileTools() []tool.Tool {
	const pathProperty = `"path":{"type":"string","minLength":1,"description":"The file's relative path, such as docs/setup.md"}`
	tools := []tool.Tool{{
		Name:           "workspace.read",
		Implementation: "builtin.scoped_file_read",
		Description:    "Read a text file of the project as it is now, whole or a range of its lines.",
		InputSchema:    object(`"path"`, pathProperty+","+lineProperties),
		Needs:          needs(resources.ReadOnly),
		Run:            typed(h.read),
	}, {
		Name:           "workspace.create",
		Implementation: "builtin.scoped_file_create",
		Description:    "Create a text file, and the folders above it. Fails if the file exists.",
		InputSchema:    object(`"path","text"`, pathProperty+`,"text":{"type":"string","description":"The whole content"}`),
		Needs:          needs(resources.WorkspaceWrite),
		Run:            typed(applying(h, (*workspace).planCreate)),
		Preview:        typed(previewing(h, (*workspace).planCreate)),
	}, {
		Name:           "workspace.patch",
		Implementation: "builtin.scoped_file_patch",
		Description:    "Replace one passage of a text file. old_text must occur exactly once; include neighbouring lines to make it unique.",
		InputSchema: object(`"path","old_text","new_text"`, pathProperty+`,
"old_text":{"type":"string","description":"The passage to replace, exactly as in the file"},
"new_text":{"type":"string","description":"What to put in its place"}`),
		Needs:   needs(resources.WorkspaceWrite),
		Run:     typed(applying(h, (*workspace).planPatch)),
		Preview: typed(previewing(h, (*workspace).planPatch)),
	}}
	for i := range tools {
		tools[i].Enforces = []string{"paths"}
		tools[i].ConfigSchema = object("", `"root":{"type":"string","minLength":1,"description":"The folder, inside the project, that paths are relative to and confined to"}`)
	}
	return tools
}

type readArgs struct {
	Path string `json:"path"`
	lineRange
}

func (h Host) read(_ context.Context, call tool.Call, in readArgs) (tool.Result, error) {
	w, err := h.open(call)
	if err != nil {
		return tool.Result{}, err
	}
	defer w.close()
	file, err := w.resolve(in.Path, w.unreadable)
	if err != nil {
		return tool.Result{}, err
	}
	data, _, err := w.load(in.Path, file)
	if err != nil {
		return tool.Result{}, err
	}
	text, err := resources.DecodeText(data)
	if err != nil || strings.ContainsRune(text, 0) {
		return tool.Result{}, failure("invalid", "%q is not UTF-8 or UTF-16 text", in.Path)
	}
	p, err := in.of(text, budget(call), 0)
	if err != nil {
		return tool.Result{}, err
	}
	return result(cmp.Or(p.text+p.continuation(), "[the file is empty]"), struct {
		Path string `json:"path"`
		Text string `json:"text"`
		page
	}{in.Path, p.text, p})
}

// load reads a regular file, which the caller knows as name.
func (w *workspace) load(name, file string) ([]byte, fs.FileInfo, error) {
	info, err := w.root.Stat(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil, failure("not_found", "%q does not exist", name)
	case err != nil:
		return nil, nil, failure("failed", "%q cannot be read: %v", name, cause(err))
	case info.IsDir():
		return nil, nil, failure("invalid", "%q is a folder, not a file%s", name, w.listing(file))
	case !info.Mode().IsRegular():
		return nil, nil, failure("denied", "%q is not a regular file", name)
	case info.Size() > maxFileBytes:
		return nil, nil, failure("too_large", "%q has %d bytes; the limit is %d", name, info.Size(), maxFileBytes)
	}
	// O_NONBLOCK, in case a named pipe has taken the file's place since.
	f, err := w.root.OpenFile(file, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, failure("failed", "%q cannot be read: %v", name, cause(err))
	}
	defer f.Close()
	if opened, err := f.Stat(); err != nil || !opened.Mode().IsRegular() {
		return nil, nil, failure("denied", "%q is not a regular file", name)
	}
	data, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if err != nil || len(data) > maxFileBytes {
		return nil, nil, failure("failed", "%q cannot be read: %v", name, cmp.Or(cause(err), errors.New("it is still growing")))
	}
	return data, info, nil
}

// listing names what a folder holds, so that a model can find its way.
func (w *workspace) listing(folder string) string {
	const most = 200
	entries, _ := fs.ReadDir(w.root.FS(), folder)
	var names []string
	for _, entry := range entries {
		if len(names) == most {
			names = append(names, "…")
			break
		}
		switch {
		case !w.shows(path.Join(folder, entry.Name())):
		case entry.IsDir():
			names = append(names, entry.Name()+"/")
		default:
			names = append(names, entry.Name())
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "; it holds " + strings.Join(names, ", ")
}
