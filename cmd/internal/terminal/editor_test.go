package terminal

import (
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/agt/agt/cmd/internal/render"
)

const (
	up    = "\x1b[A"
	down  = "\x1b[B"
	left  = "\x1b[D"
	right = "\x1b[C"
)

// typed returns an editor that has got the keys one byte at a time.
func typed(keys string) *editor {
	e := newEditor(Prompt{
		Label:    ">",
		History:  func() []string { return []string{"newer", "older"} },
		Complete: func(string) []string { return []string{"/model", "/more"} },
	})
	var unread []byte
	for _, b := range []byte(keys) {
		unread = append(unread, b)
		if pressed, length := nextKey(unread); length > 0 {
			e.press(pressed)
			unread = unread[length:]
		}
	}
	return e
}

func TestKeys(t *testing.T) {
	for _, test := range []struct{ name, keys, want string }{
		{"arrows", "ac" + left + "b" + right + right + "d", "abcd"},
		{"home and end", "b\x01a\x05c", "abc"},
		{"whole characters", "a👩‍💻e\u0301重\x7f\x7f" + left + "\x1b[3~", "a"},
		{"cut and put back", "one two\x17\x01\x19 ", "two one "},
		{"words", "one two three\x1bb\x1bb\x1bd\x1bf!", "one  three!"},
		{"to the ends of a line", "a\nbcd" + left + "\x0b" + left + "\x15", "a\nc"},
		{"lines", "one\x1b\rtwo" + left + up + "!" + down + "?", "on!e\ntwo?"},
		{"joining lines", "a\n\x7fb", "ab"},
		{"history", up + up + up + down, "newer"},
		{"the draft outlasts the history", "draft" + up + down + down, "draft"},
		{"paste", pasteStart + "a\r\tb\x04" + pasteEnd, "a\n\tb\x04"},
		{"unknown keys", "a\x1b[15~\x1bOP\x00b", "ab"},
		{"completion", "/\t", "/mo"},
	} {
		if got := typed(test.keys).text; got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestLayOut(t *testing.T) {
	for _, test := range []struct {
		keys string
		want footer
	}{
		{"", footer{[]render.Text{"> "}, 0, 2}},
		{"abc重启启" + left, footer{[]render.Text{"> abc重", "  启启"}, 1, 4}},
		{"ab cdef", footer{[]render.Text{"> ab ", "  cdef"}, 1, 6}},
		{"a\nb\nc", footer{[]render.Text{"  b", "  c"}, 1, 3}},
		{"a\nb\nc" + up + up, footer{[]render.Text{"> a", "  b"}, 0, 3}},
		{pasteStart + "\x1b[" + pasteEnd, footer{[]render.Text{`> \x1b[`}, 0, 7}},
	} {
		got := typed(test.keys).layOut(8, 2)
		if !slices.Equal(got.rows, test.want.rows) || got.row != test.want.row || got.column != test.want.column {
			t.Errorf("%q: got %+v, want %+v", test.keys, got, test.want)
		}
	}
}

func FuzzKeys(f *testing.F) {
	f.Add("añb" + left + "\x17\x19\x1bb\x0b\t\x1b[A" + pasteStart + "c\r\nd" + pasteEnd + "\x1b[3~")
	f.Fuzz(func(t *testing.T, keys string) {
		e := typed(keys)
		if e.cursor > len(e.text) || !utf8.ValidString(e.text[:e.cursor]) || !utf8.ValidString(e.text[e.cursor:]) {
			t.Errorf("the cursor is at byte %d of %q", e.cursor, e.text)
		}
	})
}
