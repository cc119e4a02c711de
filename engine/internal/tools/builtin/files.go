package builtin

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

// maxFileBytes bounds every text file that is read or written.
const maxFileBytes = 16 << 20

const pathProperty = `"path":{"type":"string","minLength":1,"description":"The file's relative path, such as docs/setup.md"}`

func (h Host) fileTools() []tool.Tool {
	read := tool.Tool{
		Name:           "workspace.read",
		Traits:         resources.Traits{ReadsFiles: true},
		Implementation: "builtin.scoped_file_read",
		Description:    "Read a text file of the project as it is now, whole or a range of its lines. Gives the text of a PDF or an Office file too.",
		InputSchema:    object(`"path"`, pathProperty+","+lineProperties),
		Needs:          needs(resources.ReadOnly),
		Run:            typed(h.read),
	}
	tools := append([]tool.Tool{read, h.listTool(), h.searchTool()}, h.writingTools()...)
	for i := range tools {
		tools[i].Enforces = []string{"paths"}
		tools[i].ConfigSchema = object("", `"root":{"type":"string","minLength":1,"description":"The folder, inside the project, that paths are relative to and confined to"}`)
	}
	return tools
}

func (h Host) writingTools() []tool.Tool {
	const textProperty = `"text":{"type":"string","description":"The whole content"}`
	const passageProperties = `"old_text":{"type":"string","description":"The passage to replace, exactly as in the file"},
"new_text":{"type":"string","description":"What to put in its place"}`
	oneEdit := object(`"old_text","new_text"`, passageProperties+`,
"replace_all":{"type":"boolean","description":"Replace every occurrence"}`)
	return []tool.Tool{
		mutating(h, tool.Tool{
			Name:           "workspace.create",
			Implementation: "builtin.scoped_file_create",
			Description:    "Create a text file, and the folders above it. Fails if the file exists.",
			InputSchema:    object(`"path","text"`, pathProperty+","+textProperty),
		}, (*workspace).planCreate),
		mutating(h, tool.Tool{
			Name:           "workspace.write",
			Implementation: "builtin.scoped_file_write",
			Description:    "Create a text file and the folders above it, or replace the whole of one that you have read as it is now.",
			InputSchema:    object(`"path","text"`, pathProperty+","+textProperty),
		}, (*workspace).planWrite),
		mutating(h, tool.Tool{
			Name:           "workspace.patch",
			Implementation: "builtin.scoped_file_patch",
			Description:    "Replace one passage of a text file. old_text must occur exactly once; include neighbouring lines to make it unique.",
			InputSchema:    object(`"path","old_text","new_text"`, pathProperty+",\n"+passageProperties),
		}, (*workspace).planPatch),
		mutating(h, tool.Tool{
			Name:           "workspace.edit",
			Implementation: "builtin.scoped_file_edit",
			Description: "Replace passages of a text file, all or none. Each edit works on the result of the one before. " +
				"Its old_text must occur exactly once, unless replace_all is set; include neighbouring lines to make it unique.",
			InputSchema: object(`"path","edits"`, pathProperty+`,"edits":{"type":"array","minItems":1,"maxItems":100,"items":`+string(oneEdit)+`}`),
		}, (*workspace).planEdit),
		mutating(h, tool.Tool{
			Name:           "workspace.move",
			Implementation: "builtin.scoped_file_move",
			Description:    "Move or rename a file or folder, and make the folders above it. Never overwrites.",
			InputSchema: object(`"from","to"`, `"from":{"type":"string","minLength":1,"description":"Its relative path now"},
"to":{"type":"string","minLength":1,"description":"Its whole new path, name included"}`),
		}, (*workspace).planMove),
		mutating(h, tool.Tool{
			Name:           "workspace.delete",
			Implementation: "builtin.scoped_file_delete",
			Description:    "Delete a file, or a folder with all that is in it. A copy is kept for the user.",
			InputSchema:    object(`"path"`, `"path":{"type":"string","minLength":1,"description":"Its relative path"}`),
		}, (*workspace).planDelete),
	}
}

type readArgs struct {
	Path string `json:"path"`
	lineRange
}

func (h Host) read(ctx context.Context, call tool.Call, in readArgs) (tool.Result, error) {
	w, err := h.open(call)
	if err != nil {
		return tool.Result{}, err
	}
	defer w.close()
	file, err := w.resolve(in.Path, w.unreadable)
	if err != nil {
		return tool.Result{}, err
	}
	data, text, err := w.loadReadable(ctx, in.Path, file)
	if err != nil {
		return tool.Result{}, err
	}
	heading := 0
	if call.ForModel {
		heading = len(in.Path)
	}
	p, err := in.of(h.shown(text, in.Path, file), roomFor(call, heading, 0))
	if err != nil {
		return tool.Result{}, err
	}
	output := cmp.Or(p.text+p.continuation(), "[the file is empty]")
	if call.ForModel && text != "" {
		output = p.numbered(in.Path)
	}
	r, err := result(output, struct {
		Path string `json:"path"`
		Text string `json:"text"`
		page
	}{in.Path, p.text, p})
	r.Seen = sightOfPage(file, data, in.lineRange, p)
	return r, err
}

// loadText is [workspace.load] for a file that must be text.
func (w *workspace) loadText(name, file string) (data []byte, text string, err error) {
	data, _, err = w.load(name, file)
	if err != nil {
		return nil, "", err
	}
	text, isText := asText(data)
	if !isText {
		return nil, "", resources.CodeInvalid.Errorf("%q is not UTF-8 or UTF-16 text", name)
	}
	return data, text, nil
}

func asText(data []byte) (string, bool) {
	text, err := resources.DecodeText(data)
	return text, err == nil
}

// load reads a regular file, which the caller knows as name.
func (w *workspace) load(name, file string) ([]byte, fs.FileInfo, error) {
	return w.loadUpTo(name, file, maxFileBytes)
}

func (w *workspace) loadUpTo(name, file string, limit int64) ([]byte, fs.FileInfo, error) {
	info, err := w.root.Stat(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil, w.notFound(name, file)
	case err != nil:
		return nil, nil, resources.CodeFailed.Errorf("%q cannot be read: %v", name, cause(err))
	case info.IsDir():
		return nil, nil, resources.CodeInvalid.Errorf("%q is a folder, not a file%s", name, w.listing(file))
	case !info.Mode().IsRegular():
		return nil, nil, resources.CodeDenied.Errorf("%q is not a regular file", name)
	case info.Size() > limit:
		return nil, nil, resources.CodeTooLarge.Errorf("%q has %d bytes; the limit is %d", name, info.Size(), limit)
	}
	// O_NONBLOCK, in case a named pipe has taken the file's place since.
	f, err := w.root.OpenFile(file, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, resources.CodeFailed.Errorf("%q cannot be read: %v", name, cause(err))
	}
	defer f.Close()
	if opened, err := f.Stat(); err != nil || !opened.Mode().IsRegular() {
		return nil, nil, resources.CodeDenied.Errorf("%q is not a regular file", name)
	}
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if err != nil || int64(len(data)) > limit {
		return nil, nil, resources.CodeFailed.Errorf("%q cannot be read: %v", name, cmp.Or(cause(err), errors.New("it is still growing")))
	}
	return data, info, nil
}
