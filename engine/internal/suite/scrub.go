package suite

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/plainjson"
	"github.com/agt/agt/engine/internal/recording"
	"github.com/agt/agt/engine/internal/run"
	"github.com/agt/agt/engine/internal/secret"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// scrubber takes out of a recording what belongs to one machine: credentials, its folders and the date.
type scrubber struct {
	secrets *secret.Set
	// folders has the longest path first, since one may lie in another.
	folders []folder
}

type folder struct{ path, placeholder string }

func (h *Host) scrubber(project layering.Project) scrubber {
	s := scrubber{secrets: h.Runs.Secrets()}
	for _, f := range []folder{{project.Root, "<project-root>"}, {project.GlobalDir, "<global-layer>"}, {h.Home, "<home-folder>"}} {
		if !filepath.IsAbs(f.path) || filepath.Dir(f.path) == f.path {
			continue
		}
		s.folders = append(s.folders, f)
		resolved, err := filepath.EvalSymlinks(f.path)
		if err == nil && resolved != f.path {
			s.folders = append(s.folders, folder{resolved, f.placeholder})
		}
	}
	slices.SortStableFunc(s.folders, func(a, b folder) int { return len(b.path) - len(a.path) })
	return s
}

func (s scrubber) scrub(rec *recording.Recording) *recording.Recording {
	rec.System = s.text(run.WithoutEnvironment(rec.System))
	rec.Input = s.text(rec.Input)
	rec.Result = s.json(rec.Result)
	for i := range rec.Tools {
		t := &rec.Tools[i]
		t.Description = s.text(t.Description)
		t.InputSchema = s.json(t.InputSchema)
	}
	for i := range rec.Turns {
		turn := &rec.Turns[i]
		turn.Text = s.text(turn.Text)
		for j := range turn.Calls {
			call := &turn.Calls[j]
			call.Arguments = s.json(call.Arguments)
			call.Result = s.text(call.Result)
		}
	}
	return rec
}

// text scrubs a text. A text that is JSON stays JSON.
func (s scrubber) text(text string) string {
	scrubbed := s.plain(text)
	// JSON hides a credential's quotes and a path's backslashes behind escapes.
	if strings.Contains(text, `\`) && json.Valid([]byte(text)) {
		if decoded := s.json([]byte(text)); !sameJSON(decoded, []byte(scrubbed)) {
			return string(decoded)
		}
	}
	return scrubbed
}

func (s scrubber) plain(text string) string {
	text = resources.Mask(s.secrets.Redact(strings.ToValidUTF8(text, "\ufffd")))
	for _, f := range s.folders {
		text = replaceFolder(text, f)
	}
	return text
}

// restore puts this machine's folders back, so that a live model can use the paths in a recorded result.
func (s scrubber) restore(text string) string {
	for _, f := range s.folders {
		text = strings.ReplaceAll(text, f.placeholder, f.path)
	}
	return text
}

// replaceFolder replaces a folder's path in a text. It leaves paths that only look like it: for /app,
// both /application and src/app.
func replaceFolder(text string, f folder) string {
	inName := func(i int) bool {
		if i < 0 || i >= len(text) {
			return false
		}
		c := text[i]
		return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '-'
	}
	var out strings.Builder
	done := 0
	for {
		i := strings.Index(text[done:], f.path)
		if i < 0 {
			return out.String() + text[done:]
		}
		start := done + i
		end := start + len(f.path)
		out.WriteString(text[done:start])
		continuesPath := inName(start-1) && text[start-1] != '-'
		if continuesPath || inName(end) {
			out.WriteString(f.path)
		} else {
			out.WriteString(f.placeholder)
		}
		done = end
	}
}

// json scrubs each string in a JSON value, and sorts its keys.
func (s scrubber) json(data json.RawMessage) json.RawMessage {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil {
		return data
	}
	scrubbed, _ := plainjson.Marshal(s.value("", value)) // It was decoded from JSON.
	return scrubbed
}

func (s scrubber) value(key string, value any) any {
	switch v := value.(type) {
	case string:
		// The key may be all that marks the value as a credential.
		assigned := key + ` = "`
		if strings.HasPrefix(resources.Mask(assigned+v+`"`), assigned+secret.Asterisks+`"`) {
			return secret.Asterisks
		}
		return s.plain(v)
	case []any:
		for i := range v {
			v[i] = s.value("", v[i])
		}
	case map[string]any:
		scrubbed := make(map[string]any, len(v))
		for key := range v {
			scrubbed[s.plain(key)] = s.value(key, v[key])
		}
		return scrubbed
	}
	return value
}
