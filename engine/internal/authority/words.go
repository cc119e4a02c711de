package authority

import (
	"bytes"
	"encoding/json"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/agt/agt/resources"
)

// outside is said of a name that is left to the global layer or to the host's program.
const outside = "that the project does not define"

var abilities = map[resources.Capability]string{
	resources.ReadOnly:           "read",
	resources.WorkspaceWrite:     "write files",
	resources.ProcessExecute:     "run any program",
	resources.Network:            "use the network",
	resources.ExternalSideEffect: "act outside the project",
	resources.ResourceManagement: "change agents, tools and servers",
	resources.AgentDelegate:      "hand work to other agents",
}

// describe says, in brackets, what a tool does and how it is held.
func describe(g grant) string {
	if g.outside {
		return ", a tool " + outside
	}
	var parts []string
	if b := g.Binding; b != nil {
		parts = append(parts, g.Implementation)
		if root := text(object(b.Config)["root"]); root != "" {
			parts = append(parts, "in the folder "+word(root))
		}
		if held := slices.Concat(SourcesOf(g.Tool), b.Restrictions.Paths); len(held) > 0 {
			parts = append(parts, "only "+words(held))
		}
		for _, key := range keys(b.Fixed, nil) {
			parts = append(parts, key+" fixed to "+value(key, b.Fixed[key]))
		}
	}
	if g.Traits.ReadsSources && SourcesOf(g.Tool) == nil {
		parts = append(parts, "every source")
	}
	if s := g.Script; s != nil {
		parts = append(parts, "runs "+word(s.Script.File))
		if len(s.AllowHosts) > 0 {
			parts = append(parts, "reaches "+words(s.AllowHosts))
		}
		if len(s.AllowEnv) > 0 {
			parts = append(parts, "reads "+words(s.AllowEnv))
		}
	} else if g.Sandbox != nil {
		parts = append(parts, "in a sandbox that "+g.Sandbox.String())
	} else if g.Server == nil {
		for _, need := range g.Needs {
			if need != resources.ReadOnly && (g.Binding == nil || g.Binding.Fixed["argv"] == nil) {
				parts = append(parts, "can "+abilities[need])
			}
		}
	} else if g.Server.Lock == nil && g.Server.TrustReadOnlyHint {
		parts = append(parts, "if the server marks it read-only")
	}
	if len(parts) == 0 {
		return ""
	}
	return " (" + strings.Join(parts, "; ") + ")"
}

// item returns the place of a value in the list at p.
func (p place) item(list []string, value string) place {
	return p.sub(strconv.Itoa(slices.Index(list, value)))
}

// word quotes text unless it reads as one word as it is.
func word(text string) string {
	odd := func(r rune) bool { return !unicode.IsGraphic(r) || unicode.IsSpace(r) || r == '"' || r == '`' }
	if text == "" || strings.ContainsFunc(text, odd) {
		return strconv.Quote(text)
	}
	return text
}

func folder(name string) string {
	if name = path.Clean(name); name == "." {
		return "the top folder"
	}
	return "the folder " + word(name)
}

func words(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = word(text)
	}
	return list(quoted)
}

func list(items []string) string {
	switch last := len(items) - 1; last {
	case -1:
		return "nothing"
	case 0:
		return items[0]
	default:
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
}

// value shows the JSON value of a key. The key helps to tell a credential.
func value(key string, raw json.RawMessage) string {
	var compact bytes.Buffer
	if json.Compact(&compact, raw) != nil {
		return "unset"
	}
	return strings.TrimPrefix(resources.Mask(key+" = "+compact.String()), key+" = ")
}

func sameJSON(a, b json.RawMessage) bool {
	return bytes.Equal(a, b) || reflect.DeepEqual(decode(a), decode(b))
}

// decode keeps numbers as written, so that large ones stay distinct.
func decode(raw json.RawMessage) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // An absent value stays nil.
	return value
}

func can(now bool) string {
	if now {
		return "can now"
	}
	return "can no longer"
}

// raised compares two limits, where zero is none.
func raised(was, now int) bool { return was != 0 && (now == 0 || now > was) }

func limit(n int) string {
	if n == 0 {
		return "unlimited"
	}
	return strconv.Itoa(n)
}
