// Package builtin implements the tools that come with agt: retrieval, files,
// git and processes. Arguments reach them already validated.
package builtin

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/agt/agt/engine/internal/secret"
	"github.com/agt/agt/engine/profile"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/index"
	"github.com/agt/agt/resources"
)

// Host is what the tools work on.
type Host struct {
	// Root, GlobalDir and DataDir are absolute. The last two need not exist.
	Root, GlobalDir, DataDir string
	// Main is the root that has the data folder and the indexed files. It need be set only if Root is another checkout.
	Main string
	// Environ is the host's whole environment; children get its base set.
	Environ   []string
	Knowledge profile.Knowledge
	// Documents, if not nil, extracts the text of PDFs and Office files.
	Documents index.Extractor
	// Journal, if not nil, lists the absolute files of the journal, which are neither read nor written.
	Journal func() []string
	// Protected, if not nil, lists the absolute files and folders that are
	// never written: resources, and the scripts that they name.
	Protected func() []string
	// Secrets, if not nil, returns the credentials that the host knows of.
	Secrets func() *secret.Set
	// Skills are those that the caller may read.
	Skills []*resources.Skill
}

// Tools returns the built-in tools. It does no I/O.
func Tools(h Host) []tool.Tool {
	tools := slices.Concat(h.retrievalTools(), h.fileTools(), h.gitTools(), []tool.Tool{h.execTool(), h.shellTool(), h.skillTool()})
	for i := range tools {
		tools[i].Version = "1"
	}
	return tools
}

func needs(c resources.Capability) []resources.Capability { return []resources.Capability{c} }

// object returns the schema of an object with just these properties. The
// schemas are text so that listing the tools costs nothing.
func object(required, properties string) json.RawMessage {
	return json.RawMessage(`{"type":"object","properties":{` + properties + `},"required":[` + required + `],"additionalProperties":false}`)
}

// typed decodes a call's arguments for run.
func typed[In, Out any](run func(context.Context, tool.Call, In) (Out, error)) func(context.Context, tool.Call) (Out, error) {
	return func(ctx context.Context, call tool.Call) (out Out, err error) {
		var in In
		if err := json.Unmarshal(call.Arguments, &in); err != nil {
			return out, resources.CodeInvalidArguments.Errorf("invalid arguments: %v", err)
		}
		return run(ctx, call, in)
	}
}

// whole is a JSON Schema integer, which may be written 2.0.
type whole int

func (w *whole) UnmarshalJSON(data []byte) error {
	var f float64
	err := json.Unmarshal(data, &f)
	*w = whole(max(min(f, 1e9), -1e9))
	return err
}

// config is a binding's [config].
type config struct {
	Source string `json:"source"`
	Root   string `json:"root"`
}

func configOf(call tool.Call) (c config, err error) {
	if len(call.Config) > 0 {
		if err := json.Unmarshal(call.Config, &c); err != nil {
			return c, resources.CodeInvalid.Errorf("the binding's config is invalid: %v", err)
		}
	}
	return c, nil
}

// budget is how many bytes a tool may fill, leaving room for its own notes.
func budget(call tool.Call) int {
	limit := cmp.Or(call.Restrictions.MaxOutputBytes, 64<<10)
	return max(limit-256, limit/2, 1)
}

// printable quotes a path that would not stay on its line.
func printable(path string) string {
	if strings.ContainsFunc(path, unicode.IsControl) {
		return strconv.Quote(path)
	}
	return path
}

// count words a number of things, such as "1 file" or "2 files".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

func result(text string, v any) (tool.Result, error) {
	r, err := tool.JSON(v)
	r.Text = text
	return r, err
}
