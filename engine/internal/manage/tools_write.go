package manage

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/authority"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// requestFunc turns a call of resource_write or resource_delete into an edit.
type requestFunc func(tool.Call, resourceArgs) (Request, error)

func deleteRequest(_ tool.Call, args resourceArgs) (Request, error) {
	return Delete{Target: args.target()}, nil
}

func writeRequest(call tool.Call, args resourceArgs) (Request, error) {
	listsGiven := !args.Add.IsEmpty() || !args.Remove.IsEmpty()
	if listsGiven && args.Kind != resources.KindAgent {
		return nil, resources.CodeInvalidArguments.Errorf("add and remove are for kind agent")
	}
	if args.Kind == resources.KindMCP {
		if args.Data == nil {
			return nil, resources.CodeInvalidArguments.Errorf(`a server needs data: {"mcpServers": {NAME: {…}}}`)
		}
		var text bytes.Buffer
		err := json.Indent(&text, args.Data, "", "  ")
		return Save{Target: args.target(), Text: append(text.Bytes(), '\n'), From: "data"}, err
	}
	edit := Write{Target: args.target(), Add: args.Add, Remove: args.Remove}
	if args.Data != nil {
		if err := edit.SetFields(args.Data); err != nil {
			return nil, err
		}
	}
	if edit.Name == "" && args.Kind == resources.KindAgent {
		edit.Name, edit.Mode = call.Agent, Update
	}
	if edit.Name == "" {
		return nil, resources.CodeInvalidArguments.Errorf("give reference: the name of the %s", args.Kind)
	}
	// A mistyped name must not make a new, empty agent.
	if len(edit.Edits) == 0 && edit.Permissions == nil {
		edit.Mode = Update
	}
	return edit, nil
}

func (t resourceTools) preview(request requestFunc) func(context.Context, tool.Call, resourceArgs) (tool.Preview, error) {
	return func(_ context.Context, call tool.Call, args resourceArgs) (tool.Preview, error) {
		edit, err := request(call, args)
		if err != nil {
			return tool.Preview{}, err
		}
		plan, err := t.Plan(edit)
		if err != nil {
			return tool.Preview{}, err
		}
		return t.review(plan)
	}
}

// carryOut writes exactly what was previewed, or nothing.
func (t resourceTools) carryOut(request requestFunc) func(context.Context, tool.Call, resourceArgs) (tool.Result, error) {
	return func(ctx context.Context, call tool.Call, args resourceArgs) (tool.Result, error) {
		edit, err := request(call, args)
		if err != nil {
			return tool.Result{}, err
		}
		result, err := t.editIf(ctx, edit, true, func(plan *Plan) error {
			now, err := t.review(plan)
			if err == nil && !reflect.DeepEqual(now, call.Previewed) {
				err = resources.CodeConflict.Errorf("nothing was written: resources changed while this call waited").
					WithHint("read it again, and repeat the call")
			}
			return err
		})
		if err != nil {
			return tool.Result{}, err
		}
		return tool.JSON(result)
	}
}

// review says what a plan means for a person, and refuses one that an agent may never make.
func (t resourceTools) review(plan *Plan) (tool.Preview, error) {
	for _, change := range plan.Files {
		if err := writable(plan.Before, change.File); err != nil {
			return tool.Preview{}, err
		}
	}
	// Nobody could review a command of which a part is masked.
	if plan.ID.Kind == resources.KindMCP && plan.AddsCredential {
		return tool.Preview{}, resources.CodeInvalid.Errorf("the server holds what looks like a literal credential").
			WithHint("write ${VARIABLE}, and ask a person to set that variable")
	}
	preview := tool.Preview{Diff: plan.Diff, Notes: slices.Clone(plan.Notes)}
	if len(plan.Changes) > 0 {
		preview.Edits = []string{EditMark(plan.After, plan.ID)}
	}
	for _, change := range plan.authority() {
		preview.Notes = append(preview.Notes, fmt.Sprintf("%s: %s %s", change.Direction, change.Agent, change.What))
		preview.NeedsPerson = preview.NeedsPerson || change.Direction == authority.Widened
	}
	// Trust is a person's to give. An agent that gains nothing may keep what it had.
	earned, _ := t.trustOf(plan)
	for _, item := range earned {
		if was := plan.Before.Agents[plan.ID.Name]; plan.ID.Kind != resources.KindAgent || was == nil || trust.Agent(plan.Before, was) == nil {
			preview.Notes = append(preview.Notes, fmt.Sprintf("approving trusts %s, which %s", item.ID, strings.Join(item.What, "; ")))
			preview.NeedsPerson = true
		}
	}
	definesServer := plan.ID.Kind == resources.KindMCP && plan.Revision != "" && len(plan.Changes) > 0
	preview.NeedsPerson = preview.NeedsPerson || definesServer
	return preview, nil
}

// inReach refuses config files and the scripts that they name.
func inReach(snapshot *layering.Snapshot, file string) error {
	isConfig := func(e layering.Entry) bool { return e.Kind == resources.KindConfig && e.File == file }
	if path.Ext(file) == ".lua" || slices.ContainsFunc(snapshot.Entries, isConfig) {
		return resources.CodeDenied.Errorf("%s is out of any agent's reach", file).WithHint("ask a person")
	}
	return nil
}

// writable also refuses the global folder, and links, which could lead to any of these.
func writable(snapshot *layering.Snapshot, file string) error {
	abs := snapshot.Project.Abs(file)
	if info, err := os.Lstat(abs); err == nil && !info.Mode().IsRegular() {
		return resources.CodeDenied.Errorf("%s is a link, which no agent writes through", file).WithHint("ask a person")
	}
	global, err := os.Stat(snapshot.Project.GlobalDir)
	for dir := abs; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && os.SameFile(info, global) {
			return resources.CodeDenied.Errorf("%s is in the global folder, which is out of any agent's reach", file).
				WithHint("ask a person")
		}
	}
	return inReach(snapshot, file)
}
