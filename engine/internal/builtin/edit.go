package builtin

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/agt/agt/engine/tool"
)

// edit is a change to one file, checked and not yet made.
type edit struct {
	name, file    string
	before, after string
	// existing is nil for a new file.
	existing fs.FileInfo
	// line is where a patch begins.
	line int
}

type createArgs struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

func (w *workspace) planCreate(in createArgs) (edit, error) {
	file, err := w.resolve(in.Path, w.unwritable)
	if err != nil {
		return edit{}, err
	}
	if strings.HasSuffix(in.Path, "/") {
		return edit{}, failure("invalid_arguments", "%q names a folder; create a file in it, and the folder is made too", in.Path)
	}
	if _, err := w.root.Lstat(file); !errors.Is(err, fs.ErrNotExist) {
		return edit{}, writeFailure(in.Path, err)
	}
	return edit{name: in.Path, file: file, after: in.Text}, nil
}

// writeFailure words err, where nil too means that the file is there already.
func writeFailure(name string, err error) error {
	if err == nil || errors.Is(err, fs.ErrExist) {
		return failure("exists", "%q already exists, and was left as it is; patch it instead", name)
	}
	return failure("failed", "%q cannot be written: %v", name, cause(err))
}

type patchArgs struct {
	Path    string `json:"path"`
	OldText string `json:"old_text"`
	NewText string `json:"new_text"`
}

func (w *workspace) planPatch(in patchArgs) (edit, error) {
	file, err := w.resolve(in.Path, w.unpatchable)
	if err != nil {
		return edit{}, err
	}
	data, info, err := w.load(in.Path, file)
	if err != nil {
		return edit{}, err
	}
	e := edit{name: in.Path, file: file, before: string(data), existing: info}
	switch {
	case !utf8.Valid(data) || strings.ContainsRune(e.before, 0):
		return edit{}, failure("invalid", "%q is binary, UTF-16 or in a legacy encoding; only UTF-8 text can be patched", in.Path)
	case info.Mode().Perm()&0o200 == 0:
		return edit{}, failure("denied", "%q is marked read-only", in.Path)
	}
	if e.after, e.line, err = replaceOnce(e.before, in.OldText, in.NewText); err != nil {
		return edit{}, failure("invalid_arguments", "%q was not changed: %v", in.Path, err)
	}
	return e, nil
}

// replaceOnce replaces the only occurrence of old, and returns its line. LF and
// CRLF match each other; new lines end as the line that they join does.
func replaceOnce(text, old, replacement string) (string, int, error) {
	lf := func(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }
	plain, old, replacement := lf(text), lf(old), lf(replacement)
	at := strings.Index(plain, old)
	switch {
	case old == replacement:
		return "", 0, errors.New("old_text and new_text are the same")
	case old == "" && text != "":
		return "", 0, errors.New("old_text is empty; quote the text next to the place")
	case at < 0 && strings.Contains(squeeze(plain), squeeze(old)):
		return "", 0, errors.New("old_text differs from the file in spaces, tabs or line breaks; read the file and copy it exactly")
	case at < 0:
		return "", 0, errors.New("old_text does not occur in it; read the file again")
	}
	line := func(offset int) int { return 1 + strings.Count(plain[:offset], "\n") }
	if last := strings.LastIndex(plain, old); last != at {
		return "", 0, fmt.Errorf("old_text occurs more than once, on lines %d and %d among others; quote more of its surroundings", line(at), line(last))
	}
	start := advance(text, 0, at)
	end := advance(text, start, len(old))
	if endsInCRLF(text, start) {
		replacement = strings.ReplaceAll(replacement, "\n", "\r\n")
	}
	return text[:start] + replacement + text[end:], line(at), nil
}

func squeeze(s string) string { return strings.Join(strings.Fields(s), " ") }

// advance moves n bytes on from offset, counting CRLF as one.
func advance(text string, offset, n int) int {
	for range n {
		if strings.HasPrefix(text[offset:], "\r\n") {
			offset++
		}
		offset++
	}
	return offset
}

// endsInCRLF looks at the line that holds offset or, if that has no end, the one before.
func endsInCRLF(text string, offset int) bool {
	end := strings.LastIndexByte(text, '\n')
	if next := strings.IndexByte(text[offset:], '\n'); next >= 0 {
		end = offset + next
	}
	return end > 0 && text[end-1] == '\r'
}

func (e edit) checkSize() error {
	if len(e.after) > maxFileBytes {
		return failure("too_large", "%q would have %d bytes; the limit is %d", e.name, len(e.after), maxFileBytes)
	}
	return nil
}

func (e edit) preview() tool.Preview {
	from := "a/" + e.file
	if e.existing == nil {
		from = "/dev/null"
	}
	p := tool.Preview{Diff: udiff.Unified(from, "b/"+e.file, e.before, e.after)}
	if fold(path.Base(e.file)) == ".gitignore" && uncovers(e.before, e.after) {
		p.NeedsPerson = true
		p.Notes = []string{"This can let tools read files that git ignores now, such as .env."}
	}
	return p
}

func previewing[In any](h Host, plan func(*workspace, In) (edit, error)) func(context.Context, tool.Call, In) (tool.Preview, error) {
	return func(_ context.Context, call tool.Call, in In) (tool.Preview, error) {
		w, err := h.open(call)
		if err != nil {
			return tool.Preview{}, err
		}
		defer w.close()
		e, err := plan(w, in)
		if err == nil {
			err = e.checkSize()
		}
		if err != nil {
			return tool.Preview{}, err
		}
		return e.preview(), nil
	}
}

func applying[In any](h Host, plan func(*workspace, In) (edit, error)) func(context.Context, tool.Call, In) (tool.Result, error) {
	return func(ctx context.Context, call tool.Call, in In) (tool.Result, error) {
		w, err := h.open(call)
		if err != nil {
			return tool.Result{}, err
		}
		defer w.close()
		unlock, err := h.lockWrites(ctx)
		if err != nil {
			return tool.Result{}, err
		}
		defer unlock()
		e, err := plan(w, in)
		if err == nil {
			err = e.checkSize()
		}
		if err != nil {
			return tool.Result{}, err
		}
		if err := w.write(e); err != nil {
			return tool.Result{}, writeFailure(e.name, err)
		}
		text := fmt.Sprintf("Created %s (%d bytes).", e.name, len(e.after))
		if e.existing != nil {
			text = fmt.Sprintf("Patched %s at line %d.", e.name, e.line)
		}
		return result(text, struct {
			Path  string `json:"path"`
			Bytes int    `json:"bytes"`
		}{e.name, len(e.after)})
	}
}
