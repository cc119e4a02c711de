package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/agt/agt/engine/internal/proc"
	"github.com/agt/agt/engine/internal/sandbox"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

const (
	defaultExecSeconds = 120
	stopGrace          = 2 * time.Second
)

func (h Host) execTool() tool.Tool {
	return tool.Tool{
		Name:           "process.exec",
		Traits:         resources.Traits{RunsProgram: true},
		Implementation: "builtin.process_exec",
		Description:    "Run a program to its end, and return its exit code and output. There is no shell (no pipes, globs or variables) and no input.",
		InputSchema: object(`"argv"`, `"argv":{"type":"array","items":{"type":"string"},"minItems":1,"description":"The program, then each argument as its own item"},
"cwd":{"type":"string","description":"The working folder, relative to the project root"},
"timeout_seconds":{"type":"integer","minimum":1,"maximum":86400,"description":"120 unless given"}`),
		Needs: needs(resources.ProcessExecute),
		Run:   typed(h.exec),
		Preview: typed(func(_ context.Context, call tool.Call, in execArgs) (tool.Preview, error) {
			_, err := h.command(call, in)
			return tool.Preview{}, err
		}),
	}
}

type execArgs struct {
	Argv           []string `json:"argv"`
	Cwd            string   `json:"cwd"`
	TimeoutSeconds whole    `json:"timeout_seconds"`
}

// command checks that the program can be started, so that nobody is asked to
// approve one that cannot.
func (h Host) command(call tool.Call, in execArgs) (proc.Spec, error) {
	if len(in.Argv) == 0 {
		return proc.Spec{}, resources.CodeInvalidArguments.Errorf("argv is empty")
	}
	w, err := h.open(call)
	if err != nil {
		return proc.Spec{}, err
	}
	defer w.close()
	folder, err := w.resolve(in.Cwd, w.untouchable)
	if err != nil {
		return proc.Spec{}, err
	}
	if info, err := w.root.Stat(folder); err != nil || !info.IsDir() {
		return proc.Spec{}, resources.CodeNotFound.Errorf("cwd %q is not a folder of the project%s", in.Cwd, w.alternatives(folder))
	}
	spec := proc.Spec{Path: in.Argv[0], Args: in.Argv[1:], Dir: w.abs(folder), Env: proc.BaseEnv(h.Environ)}
	if _, err := proc.LookPath(spec.Path, spec.Dir, spec.Env); err != nil {
		if strings.Contains(spec.Path, " ") {
			return spec, resources.CodeNotFound.Errorf("there is no program %q: no shell splits it, so give each argument as its own item of argv", spec.Path)
		}
		return spec, resources.CodeNotFound.Errorf("%q cannot be started: %v", spec.Path, err)
	}
	return spec, nil
}

func (h Host) exec(ctx context.Context, call tool.Call, in execArgs) (tool.Result, error) {
	spec, err := h.command(call, in)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return tool.Result{}, err
	}
	output := &ends{limit: budget(call)}
	spec.Stdout, spec.Stderr = output, output
	p, report, err := start(sandbox.From(ctx), spec)
	if err != nil {
		return tool.Result{}, err
	}
	seconds := cmp.Or(in.TimeoutSeconds, defaultExecSeconds)
	select {
	case <-p.Done():
	case <-time.After(time.Duration(seconds) * time.Second):
		p.Stop(stopGrace)
		const format = "%q was stopped after %d s (timeout_seconds); its output so far:\n%s%s"
		return tool.Result{}, resources.CodeTimeout.Errorf(format, spec.Path, seconds, report(), output)
	case <-ctx.Done():
		p.Stop(stopGrace)
		report()
		return tool.Result{}, fmt.Errorf("%q was cut off (%w): %w", spec.Path, context.Cause(ctx), tool.ErrUncertain)
	}
	refused := report()
	code, status := 0, "exit status 0"
	if exit, ok := errors.AsType[*exec.ExitError](p.Wait()); ok {
		code, status = exit.ExitCode(), exit.String()
	} else if err := p.Wait(); err != nil {
		return tool.Result{}, fmt.Errorf("%q was lost (%w): %w", spec.Path, err, tool.ErrUncertain)
	}
	// The notes take their room from the output, so that its end is not cut off later.
	output.shrink(len(refused.String()))
	text := output.String()
	return result(status+"\n"+refused.String()+text, struct {
		ExitCode  int    `json:"exit_code"`
		Output    string `json:"output"`
		Truncated bool   `json:"truncated,omitempty"`
		sandbox.Report
	}{code, text, output.dropped() > 0, refused})
}

// start starts a program in the box, or outside any if that is nil. Call report once it has ended.
func start(box *sandbox.Box, spec proc.Spec) (_ *proc.Process, report func() sandbox.Report, _ error) {
	if box != nil {
		p, err := box.Start(spec)
		if err != nil {
			return nil, nil, err
		}
		return p.Process, p.Report, nil
	}
	p, err := proc.Start(spec)
	if err != nil {
		return nil, nil, resources.CodeFailed.Errorf("%q cannot be started: %v", spec.Path, cause(err))
	}
	return p, func() sandbox.Report { return sandbox.Report{} }, nil
}

// ends keeps the start and the end of a stream: a build's first error and a
// test run's summary.
type ends struct {
	kept          []byte
	limit, length int
}

func (e *ends) Write(p []byte) (int, error) {
	e.length += len(p)
	if e.kept = append(e.kept, p...); len(e.kept) > 2*e.limit {
		e.trim()
	}
	return len(p), nil
}

func (e *ends) trim() {
	if excess := len(e.kept) - e.limit; excess > 0 {
		e.kept = slices.Delete(e.kept, e.limit/2, e.limit/2+excess)
	}
}

// shrink lowers the limit by up to half, taking from both sides of the cut.
func (e *ends) shrink(by int) {
	e.trim()
	e.limit -= min(by, e.limit/2)
}

// wholeWords drops the parts of words on both sides of a cut. Each may be a part of a credential, which would not be masked.
func wholeWords(head, tail string) (string, string) {
	const longestWord, blanks = 256, " \t\r\n"
	if i := strings.LastIndexAny(head, blanks); i >= 0 && len(head)-i <= longestWord {
		head = head[:i]
	}
	if i := strings.IndexAny(tail, blanks); i >= 0 && i <= longestWord {
		tail = tail[i+1:]
	}
	return head, tail
}

func (e *ends) dropped() int { return max(0, e.length-e.limit) }

func (e *ends) String() string {
	e.trim()
	text := string(e.kept)
	if e.dropped() > 0 {
		head, tail := wholeWords(text[:e.limit/2], text[e.limit/2:])
		text = fmt.Sprintf("%s\n[truncated: %d bytes left out]\n%s", head, e.length-len(head)-len(tail), tail)
	}
	return strings.ToValidUTF8(text, "?")
}
