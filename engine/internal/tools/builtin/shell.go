package builtin

import (
	"context"

	"github.com/agt/agt/engine/internal/sandbox"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

func (h Host) shellTool() tool.Tool {
	return tool.Tool{
		Name:           "shell",
		Traits:         resources.Traits{RunsShell: true},
		Implementation: "builtin.shell",
		Description: "Run a shell command to its end, and return its exit code and output. " +
			"It gets no input. Nothing that it starts or puts in /tmp outlives it, and .git is read-only.",
		InputSchema: object(`"command"`, `"command":{"type":"string","minLength":1,"description":"One or more lines of shell"},
"cwd":{"type":"string","description":"The working folder, relative to the project root"},
"timeout_seconds":{"type":"integer","minimum":1,"maximum":86400,"description":"120 unless given"}`),
		// Its sandbox decides what it really needs.
		Needs: needs(resources.ReadOnly),
		Run: typed(func(ctx context.Context, call tool.Call, in shellArgs) (tool.Result, error) {
			if sandbox.From(ctx) == nil {
				return tool.Result{}, resources.CodeDenied.Errorf("a shell runs only in a sandbox")
			}
			return h.exec(ctx, call, in.asExec())
		}),
		Preview: typed(func(_ context.Context, call tool.Call, in shellArgs) (tool.Preview, error) {
			_, err := h.command(call, in.asExec())
			return tool.Preview{}, err
		}),
	}
}

type shellArgs struct {
	Command        string `json:"command"`
	Cwd            string `json:"cwd"`
	TimeoutSeconds whole  `json:"timeout_seconds"`
}

func (in shellArgs) asExec() execArgs {
	return execArgs{Argv: []string{sandbox.Shell(), "-c", in.Command}, Cwd: in.Cwd, TimeoutSeconds: in.TimeoutSeconds}
}
