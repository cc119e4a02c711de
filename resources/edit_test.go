package resources

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pelletier/go-toml/v2"
	"pgregory.net/rapid"
)

func TestEditTOML(t *testing.T) {
	for _, tc := range []struct {
		name, before string
		edit         Edit
		after        string
	}{
		{"replace", "[a]\nx   = 1 # why\n", Set(2, "a", "x"), "[a]\nx   = 2 # why\n"},
		{"same value", "x = 'v'\ny = 0x10\n", Set(16, "y"), "x = 'v'\ny = 0x10\n"},
		{"new key", "[a]\n  x = 1 # c\n\n# b\n[b]\n", Set("v", "a", "y"), "[a]\n  x = 1 # c\n  y = \"v\"\n\n# b\n[b]\n"},
		{"no last line end", "[a]\nx = 1", Set(2, "a", "y"), "[a]\nx = 1\ny = 2\n"},
		{"new file", "", Set("n", "agent", "name"), "[agent]\nname = \"n\"\n"},
		{"new table by its relatives", "[a]\nx = 1\n# y = 2\n\n[z]\n", Set(3, "a", "b", "c"), "[a]\nx = 1\n# y = 2\n\n[a.b]\nc = 3\n\n[z]\n"},
		{"top key", "#:schema s\n# a\n[a]\n", Set(1, "v"), "#:schema s\nv = 1\n\n# a\n[a]\n"},
		{"dotted", "[a]\nb.c = 1\nz = 0\n", Set(2, "a", "b", "d"), "[a]\nb.c = 1\nb.d = 2\nz = 0\n"},
		{"inline", "a = { b = 1 }\n", Set(2, "a", "c"), "a = { b = 1, c = 2 }\n"},
		{"quoted key", "", Set(1, "a.b", "c d"), "[\"a.b\"]\n\"c d\" = 1\n"},
		{"prompt", "s = 'x'\n", Set("say \"hi\"\n\\ \"\"\"\n", "s"), "s = \"\"\"\nsay \"hi\"\n\\\\ \\\"\\\"\"\n\"\"\"\n"},
		{"table whole", "[a]\nx = 1 # c\ny = 2\n", Set(map[string]int{"x": 1, "z": 3}, "a"), "[a]\nx = 1 # c\nz = 3\n"},
		{"list keeps comments", "l = [\n  'a', # c\n  'b',\n]\n", Set([]string{"a", "c"}, "l"), "l = [\n  'a', # c\n  \"c\",\n]\n"},
		{"unset", "[a]\n# keep\nx = 1 # goes\ny = 2\n", Unset("a", "x"), "[a]\n# keep\ny = 2\n"},
		{"unset table", "[a]\n\n[b]\nx = 1\n\n[b.c]\n\n# z\n[z]\n", Unset("b"), "[a]\n\n# z\n[z]\n"},
		{"unset inline", "a = { b = 1, c = 2 }\n", Unset("a", "c"), "a = { b = 1 }\n"},
		{"unset absent", "a = 1\n", Unset("b", "c"), "a = 1\n"},
		{"append", "l = ['a'] # c\n", Append("b", "l"), "l = ['a', \"b\"] # c\n"},
		{"append present", "l = ['a']\n", Append("a", "l"), "l = ['a']\n"},
		{"append to empty", "l = []\n", Append("a", "l"), "l = [\"a\"]\n"},
		{"append a line", "l = [\n\t'a' # c\n]\n", Append("b", "l"), "l = [\n\t'a', # c\n\t\"b\"\n]\n"},
		{"remove first", "l = ['a', 'b']\n", Remove("a", "l"), "l = ['b']\n"},
		{"remove last", "l = ['a', 'b']\n", Remove("b", "l"), "l = ['a']\n"},
		{"remove a line", "l = [\n  'a', # goes\n  'b', # stays\n]\n", Remove("a", "l"), "l = [\n  'b', # stays\n]\n"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			for form, save := range savedForms {
				if !strings.Contains(tc.before, "\n") && strings.Contains(form, "CRLF") {
					continue // nothing shows which line end to use
				}
				got, err := EditTOML(save(tc.before), tc.edit)
				if want := save(tc.after); err != nil || string(got) != string(want) {
					t.Errorf("%s: got %q, %v; want %q", form, got, err, want)
				}
			}
		})
	}
}

func TestEditTOMLRefuses(t *testing.T) {
	for want, tc := range map[string]struct {
		text string
		edit Edit
	}{
		"invalid TOML on line 2": {"a = 1\nb = \n", Set(1, "a")},
		"a is not a table":       {"a = 1\n", Set(1, "a", "b")},
		"a is not a list":        {"a = 1\n", Append(1, "a")},
		"TOML has no null":       {"", Set([]any{nil}, "a")},
		"no key was named":       {"", Edit{}},
	} {
		if got, err := EditTOML([]byte(tc.text), tc.edit); got != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %q, %v; want an error with %q", got, err, want)
		}
	}
}

// editable has every way to write a table or a list. No edit may lose a "# keep".
var editable = []string{
	"",
	"# keep\na = 1\nb.a = 'x' # b.a\nb.b = [1, 2,]\n\n# keep\n[c]\na = { a = 1, b.c = [ ], c = {} }\n[c.b.a]\nc = \"\"\"\n[x]\n\"\"\"\n",
	"[a.b]\nc = [\n  1, # a.b.c\n  2 # a.b.c\n]\n# keep\n[b]\n  a = [1\n  , 2,\n 'x']\n  b = [ # b.b\n  ]\n[[c]]\na = 1\n[[c]]\n[a.c]\na.a = true",
	"a = [[1, 2], {a = 1}]\nb = {\n  a = 1, # b.a\n  b = [1,\n 2 ], }\n# keep\n",
}

func TestEditChangesOnlyWhatItNames(t *testing.T) {
	key := rapid.SampledFrom([]string{"a", "b", "c", "a b"})
	scalar := rapid.OneOf(rapid.SampledFrom([]any{1.0, 2.0, 0.5, true, "x"}), rapid.StringOf(rapid.RuneFrom([]rune("a\"'\\\n\r\t#é\x01 "))).AsAny())
	value := rapid.OneOf(scalar, rapid.SliceOfN(scalar, 0, 3).AsAny(), rapid.MapOfN(key, scalar, 0, 2).AsAny())
	checkSeeded(t, 1500, func(t *rapid.T) {
		text := rapid.SampledFrom(editable).Draw(t, "text")
		for range 4 {
			path := rapid.SliceOfN(key, 1, 3).Draw(t, "path")
			text = checkEdit(t, text, rapid.IntRange(0, 3).Draw(t, "op"), path, value.Draw(t, "value"))
		}
	})
}

func FuzzEditTOML(f *testing.F) {
	for i, text := range editable {
		f.Add(text, uint8(i), "a.b", "x")
		f.Add(text, uint8(i+1), "b", "two\nlines")
	}
	f.Fuzz(func(t *testing.T, text string, op uint8, path, value string) {
		if _, err := EditTOML([]byte(text)); err != nil || len(path) > 50 {
			return
		}
		if clean, err := DecodeText([]byte(text + path + value)); err != nil || clean != text+path+value {
			return
		}
		checkEdit(t, text, int(op%4), strings.Split(strings.ToValidUTF8(path, ""), "."), strings.ToValidUTF8(value, ""))
	})
}

type failer interface{ Fatalf(string, ...any) }

// checkEdit compares an edit of the text with the same edit of its decoded values.
func checkEdit(t failer, text string, op int, path []string, value any) string {
	edit := []Edit{Set(value, path...), Unset(path...), Append(value, path...), Remove(value, path...)}[op]
	want := decodeTOML(t, text)
	possible := editValues(want, op, path, value)
	edited, err := EditTOML([]byte(text), edit)
	if err != nil {
		if possible && !strings.Contains(text, "[[") { // arrays of tables are not lists to the editor
			t.Fatalf("edit %d of %q in\n%s\nfailed: %v", op, path, text, err)
		}
		return text
	}
	got := decodeTOML(t, string(edited))
	if op == 1 { // a table with no header goes with its last key
		dropEmpty(want, path)
		dropEmpty(got, path)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("edit %d of %q in\n%s\ngave\n%s\n%s", op, path, text, edited, diff)
	}
	if slices.Contains(editable, text) && strings.Count(text, "# keep") != strings.Count(string(edited), "# keep") {
		t.Fatalf("edit %d of %q in\n%s\nlost a comment:\n%s", op, path, text, edited)
	}
	if again, err := EditTOML(edited, edit); err != nil || string(again) != string(edited) {
		t.Fatalf("a second edit %d of %q changed\n%s\nto\n%s (%v)", op, path, edited, again, err)
	}
	return string(edited)
}

func decodeTOML(t failer, text string) map[string]any {
	values := map[string]any{}
	if err := toml.Unmarshal([]byte(text), &values); err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	data, _ := json.Marshal(values)
	values = map[string]any{}
	if err := json.Unmarshal(data, &values); err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return values
}

func editValues(table map[string]any, op int, path []string, value any) (possible bool) {
	old, exists := table[path[0]]
	removes := op == 1 || op == 3
	if len(path) > 1 {
		if !exists && !removes {
			old = map[string]any{}
			table[path[0]] = old
		}
		if inner, ok := old.(map[string]any); ok {
			return editValues(inner, op, path[1:], value)
		}
		return removes
	}
	list, isList := old.([]any)
	same := func(item any) bool { return reflect.DeepEqual(item, value) }
	switch {
	case op == 0:
		table[path[0]] = value
	case op == 1:
		delete(table, path[0])
	case exists && !isList:
		return false
	case op == 2 && !slices.ContainsFunc(list, same):
		table[path[0]] = append(list, value)
	case op == 3 && exists:
		table[path[0]] = slices.DeleteFunc(list, same)
	}
	return true
}

func dropEmpty(table map[string]any, path []string) {
	if inner, ok := table[path[0]].(map[string]any); ok && len(path) > 1 {
		dropEmpty(inner, path[1:])
		maps.DeleteFunc(table, func(key string, _ any) bool { return key == path[0] && len(inner) == 0 })
	}
}
